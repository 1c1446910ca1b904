"""From an example of a job to its template."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.routines.template import Template
from tasks.routines.pages.forms import InputsForm, as_initial, template_of


@pytest.mark.parametrize(
    ("prompt", "examples", "template"),
    [
        ("Send Anatomy notes to Ana", {"name": "Ana"}, "Send Anatomy notes to {name}"),
        ("Tell Ana Lee about Ana", {"about": "Ana", "who": "Ana Lee"}, "Tell {who} about {about}"),
        ("Pay $4.50 (net)", {"sum": "$4.50"}, "Pay {sum} (net)"),
        ("给小明发消息", {"name": "小明"}, "给{name}发消息"),
        ("Type {x} for {Ana}", {"name": "Ana"}, "Type {{x}} for {{{name}}}"),
        ("Type {x}", {"code": "{x}"}, "Type {code}"),
        ("Call name", {"name": "Call", "other": "name"}, "{name} {other}"),
    ],
)
def test_each_example_gives_way_to_its_name(prompt, examples, template):
    assert template_of(prompt, examples) == (template, set(examples))


@given(st.text("ab {}.\\", max_size=12), st.lists(st.text("ab {}.\\", min_size=1, max_size=3), max_size=3, unique=True))
def test_the_template_with_its_examples_is_the_prompt_again(prompt, values):
    examples = {f"n{place}": value for place, value in enumerate(values)}
    assert Template(template_of(prompt, examples)[0]).fill(examples) == prompt


class Greeting(InputsForm):
    def example_prompt(self):
        return "Greet Ana Lee at 9"


@pytest.mark.parametrize(
    ("pairs", "advice"),
    [
        ([("name", "ana")], "with the same capitals"),
        ([("name", "")], "Copy the words"),
        ([("", "Ana")], "a name"),
        ([("{name}", "Ana")], "no braces"),
        ([("name", "Ana"), (" Name", "9")], "a name of its own"),
        ([("to", "Ana"), ("from", "Ana")], "an example of its own"),
        ([("first", "Ana"), ("whole", "Ana Lee")], "only inside another"),
    ],
)
def test_a_part_that_cannot_be_an_input_says_what_to_do(pairs, advice):
    assert advice in Greeting(as_initial(pairs)).errors.as_text()
