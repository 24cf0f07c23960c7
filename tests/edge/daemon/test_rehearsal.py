import subprocess
import sys

import msgspec
import pytest

from gaitway.daemon.rehearsal import Rehearsal
from gaitway.errors import BadInput
from gaitway.model import Model, pack, unpack

# In a process of its own, since other tests compile kernels too.
COMPILED_LATE = """
import sys
from pathlib import Path
from numba.core.dispatcher import Dispatcher
from gaitway.daemon.loader import Sight
from gaitway.daemon.rehearsal import Rehearsal
from gaitway.model import Model
from gaitway.pipeline import Pipeline
from gaitway.simulator import Corridor, Room
from gaitway.site import Site

site, model = Site(Path(sys.argv[1])), Model.load(Path(sys.argv[2]))
sight, kind = Sight(site), site.rig.kind
Rehearsal(kind).try_model(model, "model")

def compiled():
    ours = [module for name, module in sys.modules.items() if name.startswith("gaitway") and "simulator" not in name]
    kernels = {each for module in ours for each in vars(module).values() if isinstance(each, Dispatcher)}
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

warm, pipeline, events = compiled(), Pipeline("u", kind, sight.vision, model), []
stage = Corridor() if kind == "corridor" else Room()
for frame in stage.film(stage.walker(1, 100), stage.walker(2, start=1.0), stage.actor("away", 3, start=2.5)):
    sight.view.check(frame)
    events += pipeline.process(frame)
assert events and warm
print(*compiled() - warm, end="")
"""


@pytest.mark.parametrize("kind", ["corridor", "room"])
def test_no_walker_waits_for_the_compiler(request, kind):
    site = request.getfixturevalue(f"{kind}_site")
    assert subprocess.check_output([sys.executable, "-c", COMPILED_LATE, site.folder, site.model()], text=True) == ""


def test_a_model_that_loads_but_cannot_run_is_refused(corridor_model):
    manifest, graphs = unpack(corridor_model.read_bytes(), "model")
    rehearsal = Rehearsal("corridor")
    for broken, cause in (
        (pack(manifest, {}), "does not work"),
        (pack(msgspec.structs.replace(manifest, people=["ada"]), graphs), "lists 1"),
        (pack(msgspec.structs.replace(manifest, kind="room"), graphs), "for a room"),
    ):
        with pytest.raises(BadInput, match=cause):
            rehearsal.try_model(Model(broken), "model.zip")
