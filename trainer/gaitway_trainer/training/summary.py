"""What `train` tells its user about a new model."""

from gaitway.model import Manifest
from gaitway_trainer.training.rates import Rate


def expected_error(manifest: Manifest) -> list[str]:
    named, misnamed, strangers, people, decoys = (
        Rate(manifest.measured[key]["hits"], manifest.measured[key]["trials"])
        for key in ("named", "misnamed", "strangers", "stranger_people", "decoys")
    )
    rows = [
        ("Members' walks named", named, f"at least {named.lower:.1%}"),
        ("Members' walks misnamed", misnamed, f"at most {misnamed.upper:.1%}"),
        ("Strangers' walks named", strangers, f"at most {strangers.upper:.1%}"),
        ("Strangers ever named", people, f"at most {people.upper:.1%}"),
        ("Simulated strangers named", decoys, f"at most {decoys.upper:.1%}"),
    ]
    return [
        "With walks and people left out in turn (bounds at 95% confidence):",
        *(
            f"  {what:27}{rate.hits:>5} of {rate.trials:<6}{rate.share:>7.1%}   {bound}"
            for what, rate, bound in rows
            if rate.trials
        ),
        f"The threshold is set for at most {manifest.measured['stranger_rate'] * 100:g}% of strangers' walks; "
        "a rate below these bounds is extrapolated.",
        "Expect fewer members to be named in other clothes or with loads.",
    ]
