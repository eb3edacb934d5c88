"""Progress that is told to a listener."""

from threading import Thread

import pytest

from headscope.core.progress import bar


def test_a_listener_that_raises_to_stop_its_work_does_not_hang_other_threads():
    def stop(step):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bar(stop, "Stopped", "step", 0, 2)
    steps = []
    other = Thread(target=lambda: bar(steps.append, "Next", "step", 0, 2).close(), daemon=True)
    other.start()
    other.join(30)
    assert {step.title for step in steps} == {"Next"}
