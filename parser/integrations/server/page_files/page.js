"use strict";
// The user's text reaches the page only through textContent, or as SVG that the server has escaped.

const EXAMPLES = {
  en: [
    ["A plain sentence", "The old lighthouse keeper didn't trust the new radio."],
    ["Two readings", "She watched the man on the hill with a telescope."],
    ["Web text", "Loved it!! Shipping took approx. 3 days :) Would def buy again"],
  ],
  fr: [["Une phrase", "Le gardien du phare n'a jamais répondu aux lettres de sa sœur."]],
  ja: [["例文", "灯台守は新しい無線機を信用していなかった。"]],
  ko: [["예문", "등대지기는 새 무전기를 믿지 않았다."]],
  pt: [["Uma frase", "O guarda do farol nunca respondeu às cartas da irmã."]],
  ru: [["Пример", "Смотритель маяка никогда не отвечал на письма сестры."]],
};
const COLUMNS = ["id", "form", "lemma", "upos", "head", "deprel", "confidence", "xpos", "feats"];

const byId = (id) => document.getElementById(id);
const settings = JSON.parse(byId("settings").textContent);
let latestRequest = 0;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function scrolling(label, content) {
  const properties = { className: "scrolling", tabIndex: 0, role: "group", ariaLabel: label };
  return element("div", properties, content);
}

function figure(svg, label) {
  const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  picture.setAttribute("aria-hidden", "true");
  return scrolling(label, picture);
}

const isUnsure = (word) => word.confidence < settings.unsureBelow;
const percent = (share) => `${Math.floor(100 * share)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function arc(words, word, head, label) {
  const isolated = (form) => `\u2068${form}\u2069`;
  const own = isolated(word.form);
  return head ? `${own} as ${label} of ${isolated(words[head - 1].form)}` : `${own} as the root`;
}

function table(words) {
  const names = COLUMNS.filter((name) => name in words[0]);
  const value = (word, name) => (name === "confidence" ? percent(word[name]) : (word[name] ?? "_"));
  const row = (word) =>
    element(
      "tr",
      { className: isUnsure(word) ? "unsure" : "" },
      ...names.map((name) => element("td", { dir: "auto" }, String(value(word, name)))),
    );
  const heading = names.map((name) => element("th", { scope: "col" }, name.toUpperCase()));
  const head = element("thead", {}, element("tr", {}, ...heading));
  return scrolling("Words", element("table", {}, head, element("tbody", {}, ...words.map(row))));
}

function reading({ words, trees, figures }, rank) {
  const { heads, deprels } = trees[rank];
  const changes = words
    .filter((word, at) => word.head !== heads[at] || word.deprel !== deprels[at])
    .map((word) => arc(words, word, heads[word.id - 1], deprels[word.id - 1]));
  const note = element("p", { className: "note" }, `Reading ${rank + 1} differs in the dashed arcs: ${changes.join("; ")}`);
  return [note, figure(figures[rank], `Reading ${rank + 1}`)];
}

function folded(summary, ...content) {
  return element("details", {}, element("summary", {}, summary), ...content);
}

function section(sentence) {
  const { text, words, figures } = sentence;
  const parts = [element("h2", { dir: "auto" }, text), figure(figures[0], "Tree")];
  const doubts = words
    .filter(isUnsure)
    .map((word) => `${arc(words, word, word.head, word.deprel)} (${percent(word.confidence)})`);
  if (doubts.length) {
    parts.push(element("p", { className: "note unsure" }, `Unsure: ${doubts.join("; ")}`));
  }
  const others = figures.slice(1).flatMap((_, at) => reading(sentence, at + 1));
  if (others.length) parts.push(folded(counted(figures.length - 1, "next-best reading"), ...others));
  return element("section", {}, ...parts, folded("Table", table(words)));
}

function show({ status = "", error = "", sections = [], conllu = "" }) {
  byId("status").textContent = status;
  Object.assign(byId("error"), { textContent: error, hidden: !error });
  byId("results").replaceChildren(...sections);
  const link = byId("download");
  URL.revokeObjectURL(link.href);
  link.hidden = !conllu;
  if (conllu) link.href = URL.createObjectURL(new Blob([conllu], { type: "text/plain" }));
}

async function outcome(text, model) {
  if (!text.trim()) return { error: "There is no text yet. Type some, or choose an example." };
  if ([...text].length > settings.maxChars) {
    const most = counted(settings.maxChars, "character");
    return { error: `This page takes up to ${most}. For more, use arcbeam parse.` };
  }
  let response, reply;
  try {
    const headers = { "Content-Type": "application/json" };
    const body = JSON.stringify({ text: text.toWellFormed?.() ?? text, model });
    response = await fetch("draw", { method: "POST", headers, body });
    reply = await response.json();
  } catch {
    return { error: "The server does not answer. Is arcbeam serve still running?" };
  }
  if (!response.ok) return { error: `The text was not parsed: ${reply.detail}.` };
  const { sentences, count, conllu } = reply;
  let status = `${counted(count, "sentence")}.`;
  if (count > sentences.length) status += ` The first ${sentences.length} are drawn; the download has all.`;
  if (sentences.some(({ words }) => words.some(isUnsure))) {
    status += ` A dashed arc is less than ${percent(settings.unsureBelow)} likely to be right.`;
  }
  return { status, conllu, sections: sentences.map(section) };
}

async function parse() {
  const request = ++latestRequest;
  byId("status").textContent = "Parsing…";
  const result = await outcome(byId("text").value, byId("model").value);
  if (request === latestRequest) show(result);
}

function offerExamples() {
  const { language } = settings.models[byId("model").selectedIndex];
  const buttons = (EXAMPLES[language] ?? []).map(([name, text]) => {
    const onclick = () => {
      byId("text").value = text;
      parse();
    };
    return element("button", { type: "button", onclick }, name);
  });
  const label = element("span", { className: "note" }, "Try:");
  byId("examples").replaceChildren(...(buttons.length ? [label, ...buttons] : []));
}

byId("model").append(...settings.models.map(({ name }) => new Option(name, name)));
byId("model").onchange = () => {
  offerExamples();
  if (byId("text").value.trim()) parse();
};
byId("form").onsubmit = (event) => {
  event.preventDefault();
  parse();
};
byId("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) parse();
};
offerExamples();
