"""Where the parts of WikiText-2 are published."""

from seqaudit.data.downloads import PublicFile

_FOLDER = (
    "https://raw.githubusercontent.com/pytorch/examples/"
    "77f55b912142e11fcfdf5b530231fb9c52f181e8/word_language_model/data/wikitext-2/"
)
_CREDIT = "WikiText-2, by Merity, Xiong, Bradbury and Socher (2016) from Wikipedia; CC BY-SA."

VALID = PublicFile(
    "valid.txt",
    f"{_FOLDER}valid.txt",
    "f0737ed31fc1329026e95cb8b98e19c2a182c39c240ab909dc31abf2f8af58e8",
    _CREDIT,
)
TEST = PublicFile(
    "test.txt",
    f"{_FOLDER}test.txt",
    "d790b833ef8cf03a90db7bf1271b7520b83c45ce07ba3c1a9699df81e239eca0",
    _CREDIT,
)
