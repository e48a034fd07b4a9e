from io import BytesIO

import pytest
from PIL import Image

from chatapp.pictures import UnreadableError, normalise
from tests.chatapp.pictures.card import assert_is_the_card
from tests.samples import sample


def test_the_card_reaches_the_model_however_a_device_saved_it(subtests):
    paths = [path for path in sample("images").iterdir() if not path.name.startswith("refuse-")]
    assert paths
    for path in paths:
        with subtests.test(path.name):
            picture = normalise(path.read_bytes())
            assert_is_the_card(picture.data, grey=path.name.startswith("grey-"))
            image = Image.open(BytesIO(picture.data))
            assert (picture.media_type, picture.width, picture.height) == (image.get_format_mimetype(), *image.size)


@pytest.mark.parametrize(
    ("name", "cause"), [("refuse-empty.jpg", "is empty."), ("refuse-cut-short.png", "is cut short or damaged.")]
)
def test_a_broken_file_is_refused_with_its_cause(name, cause):
    with pytest.raises(UnreadableError) as refusal:
        normalise((sample("images") / name).read_bytes())
    assert str(refusal.value) == cause
