"""A simulated system under test. Put a call of your own prompt or model in its place.

It gets about three questions in four right. With REGRESSION=0.1 in the environment, it fails a
further tenth of all the questions.
"""

import os
import random


def score(question):
    """1 for a right answer and 0 for a wrong one."""
    return float(random.Random(question).random() < 0.75 - float(os.environ.get("REGRESSION", 0)))


main, new = {"main": score}, {"new": score}
