import numpy as np

from ml.vision.outlines.tidying import tidy


def test_speckle_and_pinholes_go_while_real_parts_holes_and_notches_stay():
    clean = np.full((100, 160), -3, np.float32)
    clean[:, :100] = 3
    clean[30:60, 30:60] = -3
    clean[0, 10] = -3
    clean[40:70, 120:150] = 3
    noisy = clean.copy()
    noisy[80:83, 80:83] = -3
    noisy[5:8, 130:133] = 3
    assert np.array_equal(tidy(noisy) > 0, clean > 0)


def test_a_region_made_only_of_specks_is_not_erased():
    scores = np.full((40, 40), -3, np.float32)
    scores[::4, ::4] = 3
    assert np.array_equal(tidy(scores), scores)
