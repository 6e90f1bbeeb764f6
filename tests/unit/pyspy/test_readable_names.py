"""Finding a function's name in what tesseract reads from speedscope."""

import pytest

from recipes.pyspy.speedscope.screenshot import is_in

# A grid line ran through the r of "frames". The last two names are cut short.
READ = """Shipper .mask_addresses Shipper.scan_lines Shipper. pack_f-ames
    Shipper.._batch Shippe..levels"""


@pytest.mark.parametrize("word", ["maskaddresses", "scanlines", "packframes", "frames"])
def test_a_name_is_found_although_a_grid_line_splits_it(word):
    assert is_in(word, READ)


@pytest.mark.parametrize("word", ["stampbatch", "countlevels", "packlines", "walrus"])
def test_a_name_that_is_cut_short_or_absent_is_not_found(word):
    assert not is_in(word, READ)
