import pytest
from hypothesis import given, settings, strategies as st

from seqaudit import InputError
from seqaudit.data.properties import Property, PropertyFile, properties_text

GOOD = """
[[property]]
name = "ending"
replace = ['\\.com$', '.com.gl']
of = "dga"
tolerance = 0.02
"""
TEXTS = st.text(st.characters(exclude_categories=["Cs"]), min_size=1)


def read(folder, text):
    (path := folder / "properties.toml").write_bytes(text.encode())
    return PropertyFile.read(path).properties


def test_an_edit_replaces_the_first_match_only(tmp_path):
    (entry,) = read(tmp_path, GOOD.replace("com$", "com"))
    assert (entry.kind, entry.of, entry.tolerance) == ("replace", "dga", 0.02)
    assert entry.edited("a.com.com") == "a.com.gl.com"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(TEXTS, TEXTS, TEXTS)
def test_any_text_survives_being_written(tmp_path_factory, remark, name, spec):
    entry = Property(name=name, words=spec, label=name)
    text = properties_text(remark, [(remark, entry)])
    assert read(tmp_path_factory.getbasetemp(), text) == [entry]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tolerance = 0.02", "tolerance = 2", "'ending', key 'tolerance': it must be a share"),
        ("tolerance", "tolerence", "'ending', key 'tolerence': there is no such key"),
        ("of =", "label =", "'ending', key 'label': it does not go with `replace`"),
        ("com$", "(com", "'ending', key 'replace': it is not valid"),
        (".com.gl", "\\2", "'ending', key 'replace': it is not valid"),
        (", '.com.gl'", "", "'ending', key 'replace': it must be a regex and its replacement"),
        ('name = "ending"', "", "property 1, key 'name': it is missing"),
        ("of =", "same_as =", "key 'same_as': a property has exactly one of"),
        ("[[property]]", "[property]", "states no property"),
        ("[[property]]", "[[properties]]", "outside any property"),
        ("[[property]]", "format = 2\n[[property]]", "Upgrade"),
        ("0.02", f"0.02\n{GOOD}", "another property has the same name"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, GOOD.replace(old, new))
