import pytest

from support.doors import ask
from support.meaning import COUPON_LESSON, LORRY_FACT, turn_on


@pytest.fixture
def lesson(project):
    """The one about coupons, as JSON. A fact about something else stands beside it."""
    ask("remember", LORRY_FACT)
    return ask("remember", COUPON_LESSON, "--lesson")


@pytest.fixture
def model(lesson):
    """The folder of the model, which is turned on."""
    return turn_on()
