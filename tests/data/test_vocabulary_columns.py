import pytest

from seqaudit import InputError
from seqaudit.data.vocabulary_files import open_vocabulary


def tokens_of(folder, text):
    (file := folder / "vocab.csv").write_text(text)
    return open_vocabulary(None, file, None).tokens


@pytest.mark.parametrize("text", ["token,id,\ngood,0,\nbad,1,\n", "good;;\nbad;;\n"])
def test_empty_columns_are_no_part_of_a_token(tmp_path, text):
    assert tokens_of(tmp_path, text) == ("good", "bad")


def test_a_third_column_is_refused(tmp_path):
    with pytest.raises(InputError, match="has 3 columns"):
        tokens_of(tmp_path, "token,id,count\ngood,0,17\nbad,1,9\n")
