"""Every reader and loader answers seeded damage with a result or a clear error."""

import pytest
from mutation_helpers import samples, write
from pathkin._read.rows import NoPoints


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damage_gives_a_result_or_a_clear_error(tmp_path, capfd, pytestconfig):
    # These once reached a library's own exception.
    known = {"a.fit": [289], "a.kmz": [7, 551], "wkb.arrow": [229, 248, 314]}
    known |= {"a.parquet": [52, 5685], "lzma.zip": [0, 258], "zstd.zip": [7]}
    for name, (use, source) in samples(tmp_path).items():
        write(path := tmp_path / name, source)
        use(path)
        for seed in [*range(pytestconfig.getoption("mutations")), *known.get(name, [])]:
            write(path, source, seed)
            try:
                use(path)
            except BaseException as error:
                if type(error) not in (ValueError, NoPoints):
                    error.add_note(f"{name} with seed {seed}")
                    raise
    assert not capfd.readouterr().err
