import re


def agreeing(review):
    """What the review's button adds to its form."""
    return {"agreed": re.search(r'name="agreed" value="(\w+)"', review.text)[1]}
