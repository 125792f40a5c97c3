export const byId = (id) => document.getElementById(id);

/** An element. Strings among its children become text, never markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Give an element these children, and hide it when there are none. */
export function fill(target, ...children) {
  target.replaceChildren(...children);
  target.hidden = !children.length;
}
