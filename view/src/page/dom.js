// Small tools for the document. Users' text only ever goes into text nodes and attributes.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A name that cannot change the direction of the text around it. */
const isolated = (text) => element("bdi", {}, text);

/** A node's groups and path, with each part isolated, so that a parent stands before its child. */
function pathText(node) {
  const isolate = (text) => `\u2068${text}\u2069`;
  const hasOtherDirection = /[\u0590-\u08ff\ufb1d-\ufefc]/.test(node.groups + node.path);
  const spell = (text) => (hasOtherDirection ? text.split(data.separator).map(isolate).join(data.separator) : text);
  return node.path === undefined ? node.name : [...node.groups, node.path].map(spell).join(" ");
}

/** Makes the links or buttons in a container one stop for Tab, and lets two keys move among them. */
function moveWithKeys(container, previous, next) {
  const items = () => [...container.querySelectorAll("a, button")];
  container.addEventListener("focusin", ({ target }) => items().forEach((item) => (item.tabIndex = item === target ? 0 : -1)));
  container.addEventListener("keydown", (event) => {
    if (event.altKey || ![previous, next].includes(event.key)) return;
    event.preventDefault();
    items()[items().indexOf(event.target) + (event.key === next ? 1 : -1)]?.focus();
  });
}
