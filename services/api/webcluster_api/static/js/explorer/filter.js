// Finds documents by their words, however those are typed.

// Accents, Hebrew points, Arabic vowel signs, hamza and tatweel, and invisible joiners. The marks of other
// scripts, such as Hindi's vowels and Japanese voicing, make other words and stay.
const OPTIONAL =
  /[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\p{Default_Ignorable_Code_Point}]/gu;
// Letters that people type in place of others, and that Unicode does not take apart.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", "’": "'" };
const PLAIN_ARABIC = {
  "\u0671": "\u0627",
  "\u0649": "\u064a",
  "\u06cc": "\u064a",
  "\u0629": "\u0647",
  "\u06a9": "\u0643",
};
const SUBSTITUTES = { ...PLAIN, ...PLAIN_ARABIC };
const SUBSTITUTED = new RegExp(`[${Object.keys(SUBSTITUTES).join("")}]`, "g");

const foldedTexts = new WeakMap();

// Composed again, so that half a Korean syllable or an unvoiced kana matches nothing.
const fold = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(OPTIONAL, "")
    .replace(SUBSTITUTED, (letter) => SUBSTITUTES[letter])
    .normalize("NFC");

function foldedText(doc) {
  if (!foldedTexts.has(doc))
    foldedTexts.set(doc, fold([doc.title, doc.snippet, doc.url, doc.reason].join(" ")));
  return foldedTexts.get(doc);
}

const wordsOf = (typed) => fold(typed).split(/\s+/).filter(Boolean);

export const labelHolds = (label, typed) => wordsOf(typed).every((word) => fold(label).includes(word));

/** The set of documents that hold every word of the filter and, if asked, are new. Null if all pass. */
export function matchesOf(documents, { filter, onlyNew }) {
  const words = wordsOf(filter);
  if (!words.length && !onlyNew) return null;
  const passes = (doc) => (doc.is_new || !onlyNew) && words.every((word) => foldedText(doc).includes(word));
  return new Set(documents.filter(passes));
}

/** A group's children, under a filter those with the most matches first. */
export function childrenByMatches({ children }, matches) {
  if (!matches) return children;
  const found = new Map(children.map((child) => [child, among(child.documents, matches).length]));
  return children.toSorted((a, b) => found.get(b) - found.get(a));
}

export const among = (documents, matches) =>
  matches ? documents.filter((doc) => matches.has(doc)) : documents;

/** A group's matching documents as they are listed: the root's by cluster, in the order of the tree. */
export function listed(group, matches) {
  const parts = group.parent
    ? [group]
    : childrenByMatches(group, matches).filter(({ key }) => key !== "gone");
  return parts.flatMap(({ documents }) => among(documents, matches));
}
