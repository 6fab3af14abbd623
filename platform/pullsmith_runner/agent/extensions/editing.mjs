// Keeps Pi's edit and write tools from changing bytes that they were not asked to change.
//
// Pi reads every file as UTF-8, which turns any other byte into U+FFFD. And when an edit matches
// only loosely, Pi rewrites the quotes, dashes and spaces of each line that the edit touches.
import { isUtf8 } from "node:buffer";

// While Pi edits, each byte that is not UTF-8 is stood in for by a private-use character.
const FIRST_STAND_IN = 0x10ff00;
const STAND_IN = "[\\u{10ff80}-\\u{10ffff}]";
const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf3][\x80-\xbf]{3}|[\x80-\xff]/g;

// What a model types, and what it may have seen there.
const LOOKALIKES = [
  "'\u2018\u2019\u201a\u201b",
  '"\u201c\u201d\u201e\u201f',
  "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212",
  " \u00a0\u2002\u2003\u2009\u200a\u202f\u205f\u3000",
];

const NOT_UTF8 =
  "That file is not UTF-8, so this tool can put only ASCII into it. Use edit on the ASCII parts " +
  "alone, or use bash with iconv and keep the file's encoding.";

function decode(bytes) {
  const escaped = bytes.toString("latin1").replace(SEQUENCE, (sequence) => {
    const own = Buffer.from(sequence, "latin1");
    const text = isUtf8(own) ? own : String.fromCodePoint(...[...own].map((b) => FIRST_STAND_IN + b));
    return Buffer.from(text).toString("latin1");
  });
  return Buffer.from(escaped, "latin1").toString();
}

function encode(text) {
  const parts = text.split(new RegExp(`(${STAND_IN})`, "u"));
  return Buffer.concat(
    parts.map((part, at) => Buffer.from(at % 2 ? [part.codePointAt(0) - FIRST_STAND_IN] : part)),
  );
}

const withLineFeeds = (text) => text.replace(/\r\n?/g, "\n");
const tokensOf = (text) => withLineFeeds(text).match(/[ \t]*\n|./gsu) ?? [];

function patternOf(token) {
  if (token.endsWith("\n")) return "[ \\t]*\\n";
  if (token === "\ufffd") return `(?:\ufffd|${STAND_IN}{1,3}?)`;
  const alike = LOOKALIKES.find((group) => group.includes(token)) ?? token;
  return `[${[...alike].map((one) => `\\u{${one.codePointAt(0).toString(16)}}`).join("")}]`;
}

// The same edit in the file's own characters. What it leaves as it was is taken from the file.
function exactly({ oldText, newText }, content) {
  const [before, after] = [tokensOf(oldText), tokensOf(newText)];
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  const groups = [[0, start], [start, before.length - end], [before.length - end]];
  const pattern = groups.map((range) => `(${before.slice(...range).map(patternOf).join("")})`);
  const matches = [...content.matchAll(new RegExp(pattern.join(""), "gu"))];
  if (matches.length !== 1) {
    const problem = matches.length ? `Found ${matches.length} occurrences of` : "Could not find";
    throw new Error(`${problem} this oldText, which must match exactly once:\n${oldText.slice(0, 200)}`);
  }
  const [whole, head, , tail] = matches[0];
  return { oldText: whole, newText: head + after.slice(start, after.length - end).join("") + tail };
}

// Pi matches `edits` against what readFile returns, so they are made exact there, in place.
export function editOperations(files, edits) {
  let isOtherEncoding;
  return {
    ...files,
    async readFile(path) {
      const bytes = await files.readFile(path);
      isOtherEncoding = !isUtf8(bytes);
      const text = isOtherEncoding ? decode(bytes) : bytes.toString();
      const content = withLineFeeds(text);
      for (const [at, edit] of edits.entries()) {
        if (!content.includes(withLineFeeds(edit.oldText))) edits[at] = exactly(edit, content);
        const foreign = [...edits[at].newText].filter((one) => one > "\x7f" && !text.includes(one));
        if (isOtherEncoding && foreign.length) throw new Error(NOT_UTF8);
      }
      return Buffer.from(text);
    },
    writeFile: (path, text) => files.writeFile(path, isOtherEncoding ? encode(text) : Buffer.from(text)),
  };
}

// A model that writes such a file out again can only repeat the U+FFFD that it was shown.
export function writeOperations(files) {
  return {
    ...files,
    async writeFile(path, text) {
      const old = text.includes("\ufffd") && (await files.readFile(path).catch(() => null));
      if (old && !isUtf8(old)) throw new Error(NOT_UTF8);
      await files.writeFile(path, Buffer.from(text));
    },
  };
}
