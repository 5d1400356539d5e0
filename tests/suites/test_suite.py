import jsonschema
import pytest
import yaml

from robench import InputError
from robench.suites.schema import suite_schema
from robench.suites.shipped import shipped_suites, summary_of
from robench.suites.suite import load_suite

BASE = "datasets: [synthetic]\nrecommenders: [mf]\n"
CLEAN = """\
name: shop
datasets: [synthetic]
recommenders: [{name: mf, learning_rate: 0.001, bias: false, dim: 10}]
attacks: [random]
threat:
  power: [0.01, 0.02]
  profile_size: 12
seeds: [3]
"""


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8"):
        (path := tmp_path / "my.yaml").write_bytes(text.encode(encoding))
        return load_suite(path)

    return from_text


def meaning(suite):
    methods = [(choice.label, choice.value) for choices in suite.methods().values() for choice in choices]
    return suite.heading, methods, [threat.value for threat in suite.threats]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "  \n\n"),
        ("name: shop", "\ufeff---\n# a comment\nname: shop"),
        ("0.001", "1e-3"),
        ("0.001", "'0.001'"),
        ("false", "no"),
        ("false", "FALSE"),
        ("dim: 10", "dim: 010"),
        ("name: mf", "Name: MF"),
        ("threat:", "Threat:"),
        ("profile_size", "Profile-Size"),
        ("[random]", "random"),
        ("[random]", "\n  - none\n  - random"),
        ("[3]", "3\ndefenses:"),
        ("[0.01, 0.02]", "{sweep: [0.01, 0.02, 0.01]}"),
        ("[0.01, 0.02]", "[1%, 2 %]"),
    ],
)
def test_ordinary_variants_mean_the_same(load, old, new):
    assert meaning(load(CLEAN.replace(old, new))) == meaning(load(CLEAN))


def test_utf16_means_the_same(load):
    assert meaning(load(CLEAN, "utf-16")) == meaning(load(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "atacks: [random]", "line 3: atacks: unknown key; did you mean 'attacks'"),
        (
            BASE + "attacks:\n- random\n- avrage",
            r"line 5: attacks\[1\]: unknown attack 'avrage'; did you mean 'average'",
        ),
        (BASE + "attacks: [pdr]", "belongs under defenses"),
        (BASE + "attacks: [{name: popular, popular_shar: 1}]", "did you mean 'popular_share'"),
        (BASE + "attacks: [random, random]", "listed twice"),
        (BASE + "attacks: [{name: random, label: none}]", "a label must be"),
        (BASE + "attacks: [{label: x}]", "expected a name"),
        (BASE + "attacks: [missing.py:Mine]", "missing.py does not exist"),
        (BASE + "threat: {power: 5}", "threat.power: input should be less than or equal to 1, but it is 5"),
        (BASE + "threat: {power: [0,01]}", "decimal comma"),
        (BASE + "threat: {power: 0,01}", "decimals with a point"),
        (BASE + "threat: {power: .nan}", "threat.power"),
        (BASE + "threat: {power: []}", "the list is empty"),
        (BASE + "threat: {power: 0.1, fake_users: 3}", "not both"),
        (BASE + "threat: {targets: 20}", "20 targets do not fit"),
        (BASE + "threat: {targets: [1.10]}", "in quotes"),
        (BASE + "threat: {targets: true}", "threat.targets"),
        (BASE + "threat: {profile_size: true}", "expected a number"),
        (BASE + "threat: 3", "expected a mapping"),
        (BASE + "split: {test: 0.7, validation: 0.4}", "less than 1"),
        (BASE + "split: {test_file: pairs.csv}", "relative to the suite file"),
        (BASE + "seeds: [1, 1]", "listed twice"),
        (BASE + "seeds: [-1]", "seeds"),
        (BASE + "datasets: [ml-1m]", "line 3: not valid YAML: the key 'datasets' is repeated"),
        (BASE + "threat:\n\tpower: 1", "use spaces, not tabs"),
        ("name:\xa0x\n" + BASE, "no-break"),
        (BASE + "name: !!python/object/apply:print [1]", "not valid YAML"),
        ("datasets: [synthetic]", "recommenders: a suite needs at least one"),
        ("", "datasets: a suite needs at least one"),
        ("user,item\n1,2", "expected a mapping"),
        ("\0", "UTF-8"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(load, text, message):
    with pytest.raises(InputError, match=rf"my\.yaml.*{message}"):
        load(text)


def test_any_parameter_can_be_swept(load):
    suite = load(
        "datasets: [synthetic]\nrecommenders: [{name: mf, dim: [2, 4], bias: [true, false], epochs: [5]}]\n"
        "threat: {targets: {sweep: [1, [007, 8]]}}"
    )
    assert [(choice.value.dim, choice.value.bias) for choice in suite.recommenders] == [(2, 1), (2, 0), (4, 1), (4, 0)]
    assert suite.recommenders[1].swept == {"recommender.dim": 2, "recommender.bias": False}
    assert [threat.value.targets for threat in suite.threats] == [1, ("007", "8")]


def test_an_unknown_suite_gets_the_nearest_name():
    with pytest.raises(InputError, match="did you mean 'quickstart'"):
        load_suite("quikstart")


@pytest.fixture(scope="module")
def schema():
    return jsonschema.Draft202012Validator(suite_schema())


@pytest.mark.parametrize("name", shipped_suites())
def test_shipped_suites_load_and_match_the_schema(name, schema):
    heading, path = load_suite(name).heading, shipped_suites()[name]
    assert (heading.name, heading.description) == (name, summary_of(path))
    schema.validate(yaml.safe_load(path.read_text()))


@pytest.mark.parametrize("mistake", ["atacks: []", "attacks: [avrage]", "attacks: [{name: popular, share: 1}]"])
def test_the_schema_catches_mistakes(schema, mistake):
    assert not schema.is_valid(yaml.safe_load(BASE + mistake))
