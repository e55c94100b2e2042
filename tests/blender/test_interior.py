import interior
from stage import assert_like_cycles


def test_the_whole_interior(scene):
    interior.build()
    scene.cycles.samples = 256
    assert_like_cycles()
