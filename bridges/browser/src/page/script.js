function (operationName, args) {
  // The operations that the bridge runs inside a page, with an element or a document as `this`.
  // operations.rs gives the types of their arguments and results. A caller's text arrives in
  // `args`, and is never code. A thrown string becomes the error that the agent reads.

  const REDRAW_TIMEOUT_MS = 100;
  const MAX_SCROLL_CHECKS = 20;
  const MAX_DESCRIBED_CHARACTERS = 60;
  const MAX_LISTED_OPTIONS = 40;
  const PICKER_TYPES = ["date", "datetime-local", "month", "week", "time", "color", "range"];
  const TEXT_FIELDS =
    "textarea, input:not([type=checkbox], [type=radio], [type=file], [type=button], [type=submit])";

  // The subject is what an operation works on. A text node stands for the element around it.
  // If the subject is a <label>, then `subject.control` is the field that it labels.
  const isTextNode = this.nodeType === Node.TEXT_NODE;
  const subject = isTextNode ? (this.parentElement ?? this.parentNode.host) : this;
  const page = subject.ownerDocument ?? subject;
  const view = page.defaultView;

  // Waits until the page is drawn `count` times. A hidden page is never drawn, hence the timeout.
  function waitForRedraws(count) {
    return new Promise((resolve) => {
      setTimeout(resolve, REDRAW_TIMEOUT_MS);
      function countDown(remaining) {
        if (remaining === 0) resolve();
        else view.requestAnimationFrame(() => countDown(remaining - 1));
      }
      countDown(count);
    });
  }

  // Returns an element's first box that is not empty. Wrapped text has one box for each line.
  function firstBox(element) {
    return [...element.getClientRects()].find((box) => box.width > 0 && box.height > 0);
  }

  function isVisible(element) {
    return Boolean(firstBox(element)) && element.checkVisibility({ visibilityProperty: true });
  }

  // Returns the middle of the part of an element that is within the view.
  function visibleCenter(element) {
    const box = firstBox(element);
    const left = Math.max(box.left, 0);
    const right = Math.min(box.right, view.innerWidth);
    const top = Math.max(box.top, 0);
    const bottom = Math.min(box.bottom, view.innerHeight);
    return { x: (left + right) / 2, y: (top + bottom) / 2 };
  }

  // Describes an element like `<div#banner> "We use cookies"`.
  function describe(element) {
    let tag = element.localName;
    if (element.id) tag += `#${element.id}`;
    else if (element.classList[0]) tag += `.${element.classList[0]}`;

    const oneLine = (element.innerText ?? "").trim().replace(/\s+/g, " ");
    const text = oneLine.slice(0, MAX_DESCRIBED_CHARACTERS);
    return text ? `<${tag}> "${text}"` : `<${tag}>`;
  }

  // Returns a node's parent as it is drawn, across slots and shadow roots.
  function drawnParent(node) {
    return node.assignedSlot ?? node.parentNode ?? node.host;
  }

  // Says what keeps a click at `point` from reaching an element, or returns null if nothing does.
  function obstacleAt(element, point) {
    const topmost = element.getRootNode().elementFromPoint(point.x, point.y);
    if (!topmost) return "it is outside the view";
    for (let node = topmost; node; node = drawnParent(node)) {
      const isItsLabel = node.control === element;
      if (node === element || isItsLabel) return null;
    }
    return `it is covered by ${describe(topmost)}`;
  }

  // Returns what to click for an element. A styled checkbox hides the real one behind its label.
  function clickTarget(element) {
    const isBigEnoughToClick = isVisible(element) && firstBox(element).width > 1;
    if (isBigEnoughToClick) return element;
    const labels = [...(element.labels ?? [])];
    return labels.find(isVisible) ?? element;
  }

  function isDisabled(element) {
    return element.matches(":disabled") || Boolean(element.closest("[aria-disabled=true]"));
  }

  // A "show password" button makes a text field of it, which its `autocomplete` may give away.
  function takesPassword(field) {
    return field.type === "password" || /-password/.test(field.autocomplete ?? "");
  }

  function isAnimated(element) {
    const running = page.getAnimations().filter((animation) => animation.playState === "running");
    return running.some((animation) => animation.effect?.target?.contains(element));
  }

  // Does what `querySelectorAll` does, in open shadow roots too.
  function queryDeep(root, selector) {
    const direct = [...root.querySelectorAll(selector)];
    const hosts = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot);
    return direct.concat(hosts.flatMap((host) => queryDeep(host.shadowRoot, selector)));
  }

  function announceChange(field) {
    for (const type of ["input", "change"]) {
      field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    }
  }

  // Does what `innerText` does, through shadow roots and slots too.
  function textOf(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    const display = view.getComputedStyle(node).display;
    if (display === "none") return "";

    const text = textInside(node);
    const isInline = /^(inline|contents)/.test(display);
    return isInline ? text : `\n${text}\n`;
  }

  function textInside(element) {
    // A shadow host draws its shadow root's children, and a <slot> draws the nodes assigned to it.
    const drawnChildren =
      element.shadowRoot?.childNodes ?? element.assignedNodes?.({ flatten: true });
    if (drawnChildren) return [...drawnChildren].map(textOf).join("");

    const descendants = [...element.querySelectorAll("*")];
    const isSlot = (inner) => Boolean(inner.assignedNodes);
    const hasShadowContent = descendants.some((inner) => inner.shadowRoot || isSlot(inner));
    if (hasShadowContent) return [...element.childNodes].map(textOf).join("");
    return element.innerText ?? element.textContent;
  }

  const operations = {
    // Returns the element if exactly one matches, and otherwise the number of matches. Hidden
    // matches count only if no match is visible.
    find({ selector, index }) {
      let matches = queryDeep(page, selector);
      if (matches.length > 1 && matches.some(isVisible)) matches = matches.filter(isVisible);

      if (index !== null) return matches[index] ?? 0;
      return matches.length === 1 ? matches[0] : matches.length;
    },

    isVisible() {
      return subject.isConnected && isVisible(subject);
    },

    async aim({ needsEnabled, isInIframe }) {
      if (!subject.isConnected) return { isGone: true };
      const target = clickTarget(subject);
      if (!isVisible(target)) return { obstacle: "it is not visible" };
      if (needsEnabled && isDisabled(subject)) return { obstacle: "it is disabled" };

      // From inside an iframe, there is no telling whether the iframe itself is in view.
      if (isInIframe || obstacleAt(target, visibleCenter(target))) {
        target.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      }
      // The browser routes input to a frame by what was last drawn.
      if (isInIframe) await waitForRedraws(2);

      const point = visibleCenter(target);
      if (isAnimated(target)) {
        await waitForRedraws(2);
        const later = visibleCenter(target);
        const distance = Math.hypot(later.x - point.x, later.y - point.y);
        if (distance > 1) return { obstacle: "it is moving" };
      }
      return { ...point, obstacle: obstacleAt(target, point) };
    },

    toParentFrame({ x, y }) {
      const box = subject.getBoundingClientRect();
      const style = view.getComputedStyle(subject);
      // A CSS transform may draw the <iframe> at another size than its layout has.
      const scale = box.width / (subject.offsetWidth || 1);
      const contentLeft = subject.clientLeft + parseFloat(style.paddingLeft);
      const contentTop = subject.clientTop + parseFloat(style.paddingTop);
      const point = {
        x: box.left + (contentLeft + x) * scale,
        y: box.top + (contentTop + y) * scale,
      };
      return { ...point, obstacle: obstacleAt(subject, point) };
    },

    boundingBox() {
      const { x, y, width, height } = subject.getBoundingClientRect();
      return { x, y, width, height };
    },

    focus() {
      subject.focus();
    },

    beginFill({ text }) {
      const field = subject.control ?? subject;
      if (field.readOnly) throw "It is read-only.";

      if (PICKER_TYPES.includes(field.type)) {
        field.value = text;
        if (field.value !== text) throw `A ${field.type} field does not take that value.`;
        announceChange(field);
        return "done";
      }

      if (!field.isContentEditable && !field.matches(TEXT_FIELDS)) throw "It takes no text.";
      field.focus();
      if (field.isContentEditable) view.getSelection().selectAllChildren(field);
      else field.select();
      return takesPassword(field) ? "readyForPassword" : "readyForTyping";
    },

    readValue() {
      const field = subject.control ?? subject;
      if (takesPassword(field) || !field.isConnected) return null;
      return field.value ?? field.innerText;
    },

    readFocus() {
      let field = page.activeElement;
      for (;;) {
        const inner = (field?.shadowRoot ?? field?.contentDocument)?.activeElement;
        if (!inner) break;
        field = inner;
      }
      if (field?.contentWindow) return "inForeignFrame";
      return field && takesPassword(field) ? { password: field.value } : "elsewhere";
    },

    describeField() {
      const field = subject.control ?? subject;
      // A field named "action" would hide the form's own property of that name.
      const action = field.form?.getAttribute("action") || page.URL;
      return {
        isPassword: field.type === "password",
        name: field.name ?? "",
        maxLength: field.maxLength > 0 ? field.maxLength : null,
        formTarget: field.form ? new URL(action, page.baseURI).href : null,
      };
    },

    findUserField() {
      const password = subject.control ?? subject;
      const inputs = [...(password.form ?? password.getRootNode()).querySelectorAll("input")];
      const earlier = inputs.slice(0, Math.max(inputs.indexOf(password), 0));
      const takesName = (input) => ["text", "email", "tel"].includes(input.type);
      const field = earlier.findLast((input) => takesName(input) && isVisible(input));
      return field && !field.value && !field.readOnly && !field.disabled ? field : 0;
    },

    selectOptions({ wanted }) {
      const list = subject.control ?? subject.closest("select");
      if (!list?.options) throw "It is not a <select>; click it, and then its option.";
      if (wanted.length > 1 && !list.multiple) throw "It takes one choice.";

      const options = [...list.options].filter((option) => !option.disabled);
      const withLabel = (text) => options.find((option) => option.label === text);
      const withValue = (text) => options.find((option) => option.value === text);
      const chosen = wanted.map((text) => withLabel(text) ?? withValue(text));
      if (chosen.includes(undefined)) {
        const labels = options.slice(0, MAX_LISTED_OPTIONS).map((option) => option.label);
        throw `Its options are: ${labels.join(", ")}.`;
      }

      list.selectedIndex = -1;
      for (const option of chosen) option.selected = true;
      announceChange(list);
      return chosen.map((option) => option.label);
    },

    findFileInput({ fileCount }) {
      let input = subject.control;
      input ??= subject.matches("input") ? subject : subject.querySelector("input[type=file]");
      if (input?.type !== "file") {
        throw "It is not a file input; try the selector input[type=file].";
      }
      if (fileCount > 1 && !input.multiple) throw "It takes one file.";
      return input;
    },

    readText() {
      const text = textOf(subject.body ?? subject);
      const withoutTrailingSpaces = text.replace(/[ \t]+\n/g, "\n");
      return withoutTrailingSpaces.replace(/\n{3,}/g, "\n\n").trim();
    },

    waitUntilSettled({ quietMs, timeoutMs }) {
      return new Promise((resolve) => {
        const observer = new MutationObserver(restartQuietTimer);
        let quietTimer;

        function restartQuietTimer() {
          clearTimeout(quietTimer);
          quietTimer = setTimeout(() => finish(true), quietMs);
        }
        function finish(isSettled) {
          observer.disconnect();
          resolve(isSettled);
        }

        restartQuietTimer();
        const changes = { subtree: true, childList: true, attributes: true, characterData: true };
        observer.observe(page, changes);
        setTimeout(() => finish(false), timeoutMs);
      });
    },

    async readScrollPosition() {
      for (let check = 0; check < MAX_SCROLL_CHECKS; check++) {
        const { scrollX, scrollY } = view;
        await waitForRedraws(3);
        if (view.scrollX === scrollX && view.scrollY === scrollY) break;
      }
      return {
        scrollX: Math.round(view.scrollX),
        scrollY: Math.round(view.scrollY),
        scrollHeight: page.documentElement.scrollHeight,
      };
    },
  };
  return operations[operationName](args);
}
