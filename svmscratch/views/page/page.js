// Each player holds its frames as JSON. Showing one copies its text and paths into the page.
"use strict";

const MILLISECONDS_PER_FRAME = 160;
const STEP_BY_KEY = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

function start(player) {
  const find = (selector) => player.querySelector(selector);
  const frames = JSON.parse(find("script").textContent);
  const slider = find("input");
  const play = find("[name=play]");
  const last = frames.length - 1;
  let timer = null;

  function show(index) {
    slider.value = Math.max(0, Math.min(last, index));
    const frame = frames[slider.valueAsNumber];
    slider.setAttribute("aria-valuetext", frame.title);
    find("output").textContent = frame.title;
    player.classList.toggle("extrapolated", frame.extrapolated);
    for (const fact of player.querySelectorAll("[data-fact]")) {
      fact.textContent = frame.facts[fact.dataset.fact];
    }
    for (const path of player.querySelectorAll("[data-path]")) {
      path.setAttribute("d", frame.paths[path.dataset.path]);
    }
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
    find("output").setAttribute("aria-live", "polite");
  }

  function step(by) {
    pause();
    show(slider.valueAsNumber + by);
  }

  function toggle() {
    if (timer !== null) return pause();
    if (slider.valueAsNumber === last) show(0);
    play.textContent = "Pause";
    find("output").setAttribute("aria-live", "off"); // or every frame would be read aloud
    timer = setInterval(() => {
      show(slider.valueAsNumber + 1);
      if (slider.valueAsNumber === last) pause();
    }, MILLISECONDS_PER_FRAME);
  }

  slider.addEventListener("input", () => step(0));
  play.addEventListener("click", toggle);
  find("[name=back]").addEventListener("click", () => step(-1));
  find("[name=next]").addEventListener("click", () => step(1));
  player.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in STEP_BY_KEY) step(STEP_BY_KEY[event.key]);
    else if (event.key === " " && event.target === slider) toggle();
    else return;
    event.preventDefault();
  });
  find(".controls").hidden = false;
  show(last);
}

document.querySelectorAll(".player").forEach(start);
