"""Stored logins, from an app's request to the verdict on the answer.

1. The agent reads from the screen which app asks for what (`devices.agent.secrets.logins`).
2. `answering` finds the login, and gives it, holds the question, or leaves it to a person.
3. `values` says which value fits which field, and `codes` makes one-time codes.
4. The agent reports what becomes of it (`devices.agent.secrets.trial`). `verdicts` judges each try, and `trials`
   counts them, so that a wrong password cannot lock its account.

`keeping` adds, replaces and remembers logins, for `tasks.console.logins` and the command `createlogin`.
"""
