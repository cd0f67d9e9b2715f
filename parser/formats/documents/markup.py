"""Takes the prose out of HTML and Markdown. A blank line separates its paragraphs."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any

BLOCKS = frozenset(
    """address article aside blockquote body button caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing
    main menu nav ol option p pre search section select summary table tbody td textarea tfoot th
    thead tr ul xmp""".split()
)
# What is no prose, or what a browser does not show.
NOT_PROSE = frozenset(
    """audio canvas datalist head iframe listing math noembed noframes noscript object pre rp rt
    script style svg template textarea title video xmp""".split()
)
# Links to and from footnotes, and to a heading itself, by their tag and class.
MARKS = frozenset(
    "a.footnote-backref a.footnote-ref a.headerlink sup.footnote-ref sup.reference".split()
)
# XHTML may close these at once. To an HTML parser, the rest of the page would be inside them.
SELF_CLOSED = re.compile(rf"(?i)<({'|'.join(sorted(NOT_PROSE))})(?:\s[^<>]*)?/>")
OPENING_TAG = re.compile(r"<(\w+)")
HIDING_STYLE = re.compile(r"(?i)(?:^|;)\s*display\s*:\s*none")
HTML_SPACE = re.compile(r"[ \t\n\r\f]+")
LINE_BREAK, PARAGRAPH_BREAK = "\n", "\n\n"
MAX_NESTING = 100


def html_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    html = SELF_CLOSED.sub(r"<\1></\1>", html.removeprefix("\ufeff"))
    text = "".join(_pieces(LexborHTMLParser(html).root))
    lines = (HTML_SPACE.sub(" ", line).strip() for line in text.split(LINE_BREAK))
    return re.sub("\n{3,}", PARAGRAPH_BREAK, LINE_BREAK.join(lines)).strip()


def markdown_text(markdown: str) -> str:
    return html_text(_markdown_parser().render(markdown.removeprefix("\ufeff")))


@functools.cache
def _markdown_parser() -> Any:
    """CommonMark, with the extensions that GitHub shows."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins import footnote, front_matter, tasklists

    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"]).use(front_matter.front_matter_plugin)
    parser.add_render_rule("html_inline", _inline_tag)
    return parser.use(footnote.footnote_plugin).use(tasklists.tasklists_plugin)


def _inline_tag(_: Any, tokens: Sequence[Any], index: int, *__: Any) -> str:
    """Prose may mention a tag such as <script>. Left open, it would hide the rest of the page."""
    tag = tokens[index].content
    name = match[1].lower() if (match := OPENING_TAG.match(tag)) else ""
    if name not in NOT_PROSE or tag.endswith("/>"):
        return tag
    is_closed = any(token.content.lower() == f"</{name}>" for token in tokens[index:])
    return tag if is_closed else tag.replace("<", "&lt;")


def _pieces(root: Any) -> Iterator[str]:
    """Walks the tree without recursion, since a page may nest deeply."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield HTML_SPACE.sub(" ", node.text_content or "")
        elif node.tag == "br":
            yield LINE_BREAK
        elif node.is_element_node:
            edge = PARAGRAPH_BREAK if node.tag in BLOCKS else ""
            children = list(node.iter(include_text=True)) if _is_prose(node) else []
            pending += [edge, *reversed(children), edge]


def _is_prose(element: Any) -> bool:
    attributes = element.attributes
    classes = (attributes.get("class") or "").split()
    return not (
        element.tag in NOT_PROSE
        or attributes.get("hidden", "until-found") != "until-found"
        or HIDING_STYLE.search(attributes.get("style") or "")
        or any(f"{element.tag}.{name}" in MARKS for name in classes)
    )
