import pytest

from headscope.core.data import catalogue


@pytest.mark.parametrize(
    ("query", "phenomena"),
    [
        ("reflexives", {"anaphor_agreement", "binding"}),
        ("subject verb agreement", {"subject_verb_agreement"}),
        ("Subject-verb agree", {"subject_verb_agreement"}),
        ("islands", {"island_effects"}),
        ("NPIs", {"npi_licensing"}),
    ],
)
def test_the_usual_names_find_every_paradigm_of_a_phenomenon_and_no_other(query, phenomena):
    found = [name for name in catalogue.paradigms() if catalogue.is_found_by(name, query)]
    assert found == [name for name, phenomenon in catalogue.paradigms().items() if phenomenon in phenomena]
    assert all(catalogue.is_found_by(name, query) for name in phenomena)


def test_a_users_own_paradigm_is_found_by_its_name():
    assert catalogue.search_words("Parasitic_gaps") == "parasitic gaps"
