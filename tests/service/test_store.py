"""The store by itself, for what depends on timing."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from tests.support.store import add_job, backdate, count, end, search, texts_of
from webcluster.store import documents, erasure, fulltext, job_views, jobs, search_index, upkeep


def test_a_text_is_stored_once_for_each_owner_until_its_last_job_goes(store):
    first, second = add_job(store, "rye", "rye", "oat"), add_job(store, "rye")
    add_job(store, "rye", owner="bob")
    assert (count(store, "texts"), len(search(store, "rye")), count(store, "search_entries")) == (3, 1, 3)
    erasure.erase(store, [first])
    assert (count(store, "texts"), texts_of(store, second), len(search(store, "rye"))) == (2, ["rye"], 1)
    erasure.erase(store, [second])
    assert (count(store, "texts"), search(store, "rye"), len(search(store, "rye", "bob"))) == (1, {}, 1)


def test_jobs_that_share_texts_come_and_go_at_once_and_leave_nothing(store):
    def churn(seed):
        chance = random.Random(seed)
        for _ in range(12):
            given = chance.sample(["a", "b", "c", "d", "e"], 3)
            job_id = add_job(store, *given)
            search_index.index_some(store)
            assert texts_of(store, job_id) == given
            erasure.erase(store, [job_id])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(churn, range(4)))
    assert [
        count(store, table) for table in ("texts", "search_entries", "search_places", "search_words")
    ] == [0] * 4


def test_a_read_during_an_erasure_is_whole_or_finds_no_job(store, monkeypatch):
    monkeypatch.setattr(erasure, "_DOCUMENTS_AT_ONCE", 3)
    given = [f"text {n}" for n in range(20)]
    job_id = add_job(store, *given)
    seen = []
    event.listen(store.engine, "commit", lambda _: seen.append(texts_of(store, job_id)))
    with store.snapshot() as earlier:
        assert jobs.find(earlier, job_id)
        erasure.erase(store, [job_id])
        assert [row.text for row in documents.content(earlier, job_id, 20, 1000)] == given
    assert seen == [given] + [None] * 6
    assert count(store, "texts") == count(store, "jobs") == 0


def test_an_erasure_that_was_cut_short_is_finished_by_the_workers(store, monkeypatch):
    job_id = add_job(store, "rye", "oat", "spelt")
    with monkeypatch.context() as patch:
        patch.setattr(erasure, "_DOCUMENTS_AT_ONCE", 1)
        patch.setattr(erasure, "_resume", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            erasure.erase(store, [job_id])
    assert (count(store, "texts"), search(store, "rye")) == (2, {})
    upkeep.run(store, retention=None)
    assert count(store, "texts") == count(store, "jobs") == 0


def test_expired_text_is_not_found_even_before_it_is_erased(store):
    backdate(store, add_job(store, "rye"), expires_at=time.time() - 1)
    backdate(store, add_job(store, "oat"), finished_at=time.time() - 100)
    assert search(store, "rye") == search(store, "oat", retention=50) == {}
    assert search(store, "oat", retention=500)


def test_an_expired_job_is_hidden_but_kept_while_an_unfinished_one_needs_its_clusters(store):
    parent = add_job(store, "rye")
    child = add_job(store, "oat", ended=False, kind="assign", parent_id=parent, assign_to=parent)
    backdate(store, parent, expires_at=time.time() - 1)
    upkeep.run(store, retention=None)
    assert texts_of(store, parent) == ["rye"]
    with store.read() as connection:
        assert job_views.view(connection, "ann", parent) is None
        assert [job.id for job in job_views.page(connection, "ann", None, 0, 10).jobs] == [child]
    end(store, child)
    upkeep.run(store, retention=None)
    assert texts_of(store, parent) is None


def test_a_hit_that_is_erased_during_its_search_is_left_out(store):
    erased, _ = add_job(store, "rye loaf"), add_job(store, "rye roll")
    hits, searching = search(store, "rye"), add_job(store, ended=False)
    erasure.erase(store, [erased])
    with store.write() as connection:
        total = fulltext.add_hits(connection, jobs.lock(connection, searching), hits, fetch=False)
        jobs.change(connection, searching, total=total)
    assert texts_of(store, searching) == ["rye roll"]


@pytest.mark.parametrize(
    ("stored", "query", "other"),
    [
        ("ນະຄອນຫຼວງວຽງຈັນແມ່ນເມືອງໃຫຍ່", "ວຽງຈັນ", "ຈັນວຽງ"),
        ("រាជធានីភ្នំពេញ", "ភ្នំពេញ", "ពេញភ្នំ"),
        ("ရန်ကုန်မြို့", "ရန်ကုန်", "ကုန်ရန်"),
        ("أسعار الخبز", "اسعار", "سعار"),
        ("서울에서 만나요", "서울", "울서"),
        ("ılık su", "ILIK", "ILK"),
        ("Łódź, Tromsø", "lodz tromso", "odz"),
        ("کتاب فارسی", "كتاب فارسي", "تاب"),
        ("Donau\xaddampfer", "Donaudampfer", "Dampfer"),
        ("हिन्दी किताब", "किताब", "कताब"),
    ],
)
def test_a_search_finds_words_of_any_script(sqlite_store, stored, query, other):
    add_job(sqlite_store, stored)
    assert search(sqlite_store, query)
    assert not search(sqlite_store, other)
