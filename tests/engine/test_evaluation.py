from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from webcluster.evaluation.report_files import read_answers, read_cluster_numbers
from webcluster.evaluation.scores import Misplaced, score
from webcluster.inputs.entries import InputError


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-1, 3)), min_size=1, max_size=20))
def test_scores_agree_with_scikit_learn_and_with_trying_every_match(pairs):
    labels, groups = zip(*pairs, strict=True)
    alone = [group if group >= 0 else 10 + index for index, group in enumerate(groups)]
    most = max(
        sum(group >= 0 and match[group] == label for label, group in pairs) for match in permutations("abc-")
    )
    scores = score(labels, groups)
    assert scores.accuracy == pytest.approx(most / len(pairs))
    assert scores.ari == pytest.approx(adjusted_rand_score(labels, alone))
    assert scores.nmi == pytest.approx(normalized_mutual_info_score(labels, alone), abs=1e-9)


def test_misplaced_documents_and_the_baseline():
    scores = score(["beer", "beer", None, "beer", "book", "book", "actor"], [7, 7, 7, 2, 2, 2, -1])
    assert (scores.judged, scores.baseline, scores.matches) == (6, 0.5, {7: "beer", 2: "book"})
    assert scores.misplaced == [Misplaced(3, "beer", 2, "book"), Misplaced(6, "actor", None, None)]


@pytest.mark.parametrize(
    "text",
    [
        "2\nbeer\nworld records\n-\nbeer",
        "# guinness\r\n 2 \r\n\r\nbeer\r\nworld\u00a0 records\r\n?\r\nBeer.\r\n",
        '2.0,\r"beer",\r"world records",\r-,\rbeer,\r,\r',
        "2\nbeer\nworld records\n1\n2\n-\n1\n",
        "2\nworld records\nbeer\nbeer\n1\n-\n2\n",
        "beer\nworld records\n-\nbeer\n",
    ],
)
def test_answers_as_people_write_them(text):
    assert read_answers(text, 4) == ["beer", "world records", None, "beer"]


def test_the_stated_count_decides_whether_case_matters():
    assert read_answers("2\nturkey\nTurkey", 2) == ["turkey", "Turkey"]
    assert read_answers("1\nturkey\nTurkey", 2) == ["turkey", "turkey"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2\nbeer\nbook\n", "2 answers for 3 documents"),
        ("2\nbeer\nbook\nbere", "line 4: 'bere'"),
        ("", "0 answers"),
    ],
)
def test_faulty_answers_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_answers(text, 3)


def test_cluster_numbers():
    assert read_cluster_numbers("0\r\n2.0\n\n-1\n") == [0, 2, -1]
    with pytest.raises(InputError, match="line 2"):
        read_cluster_numbers("0\nbeer")
