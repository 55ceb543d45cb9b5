// The ways to give documents. Each has its `fields`, and `request()`, which resolves to its part of what
// `api.submit` takes.

import { fill, h, icon } from "../dom.js";
import { field, numberInput, select } from "../fields.js";
import { fileSize, quoted, webAddress } from "../format.js";

const FILE_KINDS = "A spreadsheet, CSV, JSON, sitemap, feed, bookmarks, Markdown or text";
const COLUMN_QUESTIONS = { url: "Column of links", title: "Column of titles", text: "Column of text" };

/** Asks which column is meant, once the service has said that a table could be read in several ways. */
function columnQuestions() {
  const element = h("div.field-row");
  const menus = new Map();
  return {
    element,
    ask({ field: name, choices }) {
      const pairs = choices.map((choice) => [choice, choice]);
      menus.set(name, select({ required: true }, [["", "Choose…"], ...pairs]));
      fill(
        element,
        [...menus].map(([name, menu]) =>
          field(menu, { label: COLUMN_QUESTIONS[name] ?? `Column of ${name}` }),
        ),
      );
      menus.get(name).focus();
    },
    answers() {
      const columns = Object.fromEntries([...menus].map(([name, menu]) => [name, menu.value]));
      return menus.size ? { fields: JSON.stringify(columns) } : {};
    },
    reset() {
      menus.clear();
      fill(element);
    },
  };
}

function checkSize(name, bytes, { max_request_bytes: limit }) {
  if (bytes <= limit) return;
  throw new Error(
    `${name} is larger than the ${fileSize(limit)} that this service takes. Split it in parts.`,
  );
}

/** With `takesSite`, an address by itself is a site to crawl: one page has no topics. */
export function pasted(service, { takesSite }) {
  const columns = columnQuestions();
  const text = h("textarea", {
    name: "pasted",
    rows: 6,
    required: true,
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
    placeholder: "https://example.org/first-page\nhttps://example.com/second-page",
    oninput: columns.reset,
  });
  const hint = `one a line, or cells from a spreadsheet${takesSite ? "; a single one is crawled as a site" : ""}`;
  return {
    title: "Paste URLs",
    symbol: "list",
    fields: h("div.stack", {}, field(text, { label: "URLs", hint }), columns.element),
    askForColumn: columns.ask,
    async request() {
      const given = text.value.trim();
      if (!given) throw new Error("Paste at least one URL.");
      const isAlone = !/\s|[,;|]https?:\/\//.test(given) && webAddress(given);
      if (takesSite && isAlone) return { fields: { site: { url: given } } };
      const list = new Blob([text.value]);
      checkSize("The pasted text", list.size, service);
      return { list, fields: columns.answers() };
    },
  };
}

export function crawled() {
  const url = h("input", {
    name: "site.url",
    required: true,
    inputmode: "url",
    spellcheck: "false",
    autocapitalize: "off",
    placeholder: "https://docs.example.org/guide/",
  });
  const limit = numberInput("site.limit", { max: 100_000, value: 1000, required: true });
  const scope = "It stays on that host and under that folder, and obeys robots.txt.";
  return {
    title: "Crawl a site",
    symbol: "globe",
    fields: h(
      "div.field-row.lopsided",
      {},
      field(url, { hint: "a page, sitemap or feed" }),
      field(limit),
      h("p.muted", {}, scope),
    ),
    request: async () => ({ fields: { site: { url: url.value.trim(), limit: limit.valueAsNumber } } }),
  };
}

/** `kept.file` holds the chosen file, so that the caller can make it outlast the form. */
export function uploaded(service, kept = {}) {
  const columns = columnQuestions();
  const name = h("strong", { dir: "auto" });
  const detail = h("span.muted");
  const input = h("input.unseen", { type: "file", onchange: () => take(input.files[0]) });

  function take(file) {
    kept.file = file;
    input.value = ""; // or choosing the same file again would go unnoticed
    columns.reset();
    fill(name, file?.name ?? "Drop a file here, or choose one");
    fill(detail, file ? fileSize(file.size) : FILE_KINDS);
  }

  async function request() {
    const { file } = kept;
    if (!file) throw new Error("Choose a file.");
    checkSize(quoted(file.name), file.size, service);
    // A browser refuses to read a file that has changed since it was chosen. Sent unread, it would look
    // like a failure of the network.
    const list = await file.arrayBuffer().catch(() => {
      take(null);
      throw new Error(`${quoted(file.name)} has changed or moved since you chose it. Choose it again.`);
    });
    if (!list.byteLength) throw new Error(`${quoted(file.name)} is empty.`);
    return { list, fields: columns.answers(), fileName: file.name };
  }

  take(kept.file);
  return {
    title: "Upload a file",
    symbol: "upload",
    fields: h("div.stack", {}, h("label.dropzone", {}, input, icon("upload"), name, detail), columns.element),
    askForColumn: columns.ask,
    take,
    request,
  };
}

export function searched(backends) {
  const backend = select(
    { name: "search.backend" },
    backends.map(({ name, kind }) => [
      name,
      kind === "stored" ? "Your stored documents" : `${name} (${kind})`,
    ]),
  );
  const query = h("input", { name: "words", required: true, maxlength: 1000, dir: "auto" });
  const size = numberInput("search.size", { max: 10_000, value: 100, required: true });
  return {
    title: "Search",
    symbol: "search",
    hasQuery: true,
    fields: h(
      "div.stack",
      {},
      field(query, { label: "Search for" }),
      h("div.field-row", {}, field(backend), field(size)),
    ),
    request: async () => ({
      fields: { query: query.value, search: { backend: backend.value, size: size.valueAsNumber } },
    }),
  };
}
