import numpy as np
import pytest

from cqaal.planning.stopping import Stop, advise


def curve(money):
    return 95 - 60 * (money + 20) ** -0.5


def bounded(points):
    return [(money, f1, f1 - 3) for money, f1 in points]


RISING = bounded((money, curve(money)) for money in (0, 20, 50, 100))
FLAT = bounded(
    [(0, 80), (100, 90.9), (200, 91.1), (300, 91), (400, 91.2), (500, 91.1), (600, 91.1)]
)
UNBOUNDED = [(money, f1, None) for money, f1, _ in FLAT]


@pytest.mark.parametrize(
    "points", [[], RISING[:2], bounded([(5, 70), (5, 71), (9, 80)]), UNBOUNDED]
)
def test_there_is_no_forecast_before_three_different_sums(points):
    assert (advise(points).forecast, advise(points).stop) == (None, None)


def test_the_interval_holds_the_true_gain_about_nine_times_in_ten():
    rng, money = np.random.default_rng(0), np.array([0, 20, 40, 70, 100, 150, 200.0])
    gain = curve(400) - curve(200)
    noisy = (np.column_stack([money, curve(money) + rng.normal(0, 0.5, 7)]) for _ in range(60))
    forecasts = [advise(bounded(points), next_sum=200).forecast for points in noisy]
    assert np.mean([low <= gain <= high for _, low, high in forecasts]) >= 0.8
    assert np.mean([high - low for _, low, high in forecasts]) < gain


def test_a_steep_curve_near_100_still_has_an_interval_and_stays_below_it():
    steep = [(0, 49), (26, 63), (56, 75), (76, 80), (95, 85), (113, 86), (133, 88), (177, 91.5)]
    gain, low, high = advise(bounded(steep)).forecast
    assert 0 < low < gain < high < 8.5


def test_the_next_sum_is_half_as_much_again_within_the_budget():
    assert (advise(RISING).next_sum, advise(RISING, budget=110).next_sum) == (50, 10)


@pytest.mark.parametrize(
    ("points", "rules", "stop"),
    [
        (RISING, {"target": 95, "budget": 500}, None),
        (RISING, {"target": 89}, None),
        (RISING, {"target": 86}, Stop.TARGET),
        (RISING, {"budget": 100}, Stop.BUDGET),
        (FLAT, {}, Stop.PLATEAU),
        (UNBOUNDED, {"target": 50}, None),
        (UNBOUNDED, {"budget": 600}, Stop.BUDGET),
        (UNBOUNDED[:4] + FLAT[4:], {}, None),
        (FLAT[:-1] + UNBOUNDED[-1:], {"target": 50}, None),
        (bounded([(0, 80), (1, 80.1), (2, 79.9)]), {}, None),
    ],
)
def test_the_rules_for_stopping(points, rules, stop):
    assert advise(points, **rules).stop is stop
