// Making elements. Text is only ever appended as text, never parsed.

/** @param {string} id */
function byID(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} title @param {() => void} action */
function button(title, action) {
  const made = element("button", "", title);
  made.addEventListener("click", action);
  return made;
}

/** @param {HTMLElement} within @param {MouseEvent} event @returns {[number, number]} */
function pointOf(within, event) {
  const { left, top } = within.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}
