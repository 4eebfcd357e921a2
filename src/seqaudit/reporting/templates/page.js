for (const steps of document.querySelectorAll(".steps")) {
  const nav = steps.querySelector("nav");
  const slider = nav.querySelector("input");
  const panels = [...steps.querySelectorAll(":scope > .panel")];
  const show = () => panels.forEach((panel, at) => { panel.hidden = at !== slider.valueAsNumber; });
  for (const button of nav.querySelectorAll("button")) {
    button.onclick = () => { slider.valueAsNumber += Number(button.dataset.by); show(); };
  }
  slider.oninput = show;
  nav.hidden = panels.length < 2;
  show();
}
for (const browser of document.querySelectorAll(".browser")) {
  const nav = browser.querySelector("nav");
  const buttons = [...nav.querySelectorAll("button")];
  const panels = [...browser.querySelectorAll(":scope > .panels > article")];
  const show = (chosen) => panels.forEach((panel, at) => {
    panel.hidden = at !== chosen;
    buttons[at].setAttribute("aria-current", at === chosen);
  });
  buttons.forEach((button, at) => {
    button.onclick = () => {
      show(at);
      if (browser.getBoundingClientRect().top < 0) browser.scrollIntoView();
    };
  });
  nav.querySelector("input").oninput = ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    const found = panels.map((panel) => panel.textContent.toLowerCase().includes(wanted));
    buttons.forEach((button, at) => { button.hidden = !found[at]; });
    if (found.includes(true)) show(found.indexOf(true));
  };
  const placeOf = (key) => panels.findIndex((panel) => panel.id === key);
  // Not left to the address: in a notebook's frame, a fragment would load the notebook.
  for (const link of document.querySelectorAll("a[data-panel]")) {
    const at = placeOf(link.dataset.panel);
    if (at >= 0) link.onclick = () => { show(at); browser.scrollIntoView(); return false; };
  }
  nav.hidden = panels.length < 2;
  show(Math.max(0, placeOf(location.hash.slice(1))));
}
