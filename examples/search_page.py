"""A search page with topic facets: Meilisearch finds the hits and webcluster sorts them.

Run it with `flask --app examples/search_page run`; docs/search-backends.md has the whole recipe.
"""

import os

import requests
from flask import Flask, render_template_string, request

PAGE = """<!doctype html><title>Search</title>
<style>main { display: flex; gap: 3em; font-family: sans-serif } [aria-current] { font-weight: bold }</style>
<form><input name="q" value="{{ q }}" aria-label="Search"> <button>Search</button></form>
<main>
  <ul id="topics">{% for topic in topics recursive %}
    <li><a href="{{ url_for('search', q=q, topic=topic.id) }}" {{ 'aria-current' if topic.id == chosen }}>
      {{- topic.label }} ({{ topic.size }})</a>
    {% if topic.subclusters %}<ul>{{ loop(topic.subclusters) }}</ul>{% endif %}
  {% endfor %}</ul>
  <ol id="hits">{% for hit in hits %}
    <li><a {% if hit.url and hit.url.startswith("http") %}href="{{ hit.url }}"{% endif %}>{{ hit.title }}</a>
    <p>{{ hit.snippet }}
  {% endfor %}</ol>
</main>"""

app = Flask(__name__)


def post(service, usual_url, path, body):
    """NAME_URL and NAME_KEY in the environment say where a service is, and how to get in."""
    url, key = os.environ.get(f"{service}_URL", usual_url), os.environ.get(f"{service}_KEY")
    answer = requests.post(url + path, json=body, headers={"Authorization": f"Bearer {key}"} if key else {})
    answer.raise_for_status()
    return answer.json()


def every_topic(topics):
    for topic in topics:
        yield topic
        yield from every_topic(topic["subclusters"])


@app.get("/")
def search():
    q, chosen = request.args.get("q", "").strip(), request.args.get("topic", type=int)
    hits, topics = [], []
    if q:
        reply = post("MEILI", "http://127.0.0.1:7700", "/indexes/pages/search", {"q": q, "limit": 200})
        # The reply goes in as it came, query and all. The same hits always give the same topics.
        job = {"results": reply, "fetch": "never", "max_clusters": 10, "ttl": 60}
        topics = post("CLUSTER", "http://127.0.0.1:8000", "/jobs?wait=10", job)["clusters"]
        ids = next((topic["ids"] for topic in every_topic(topics) if topic["id"] == chosen), None)
        hits = [hit for hit in reply["hits"] if ids is None or hit["id"] in ids]
    return render_template_string(PAGE, q=q, chosen=chosen, topics=topics, hits=hits)
