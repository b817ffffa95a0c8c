// Runs the trials of SESSION, which the build writes beside its images.
(() => {
  const FOLDER = new URL("session/", document.currentScript.src);
  const SHOWN_MS = 200, BLANK_MS = 500, PRACTICE_FEEDBACK_MS = 600;
  const COLUMNS = ["participant", "task", "trial", "block", "image_condition", "image_name",
    "grain", "reach", "distortion_seed", "target", "response", "correct"];
  const part = (name) => document.getElementById(`observer-${name}`);
  const [form, stage, cross, picture, message, keys] =
    ["form", "stage", "cross", "picture", "message", "keys"].map(part);
  const pause = (ms) => new Promise((done) => setTimeout(done, ms));
  const add = (parent, tag, textContent) =>
    parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
  let answer = null; // resolves the question that is on screen
  let unsaved = 0;

  // Places the cross and the image, or returns false if the window is too small for them.
  function arrange() {
    const pixels = (screen.width / form.screen_cm.value) * form.distance_cm.value;
    const span = (degrees) => pixels * Math.tan((degrees * Math.PI) / 180);
    const size = 2 * span(SESSION.degrees / 2), offset = span(SESSION.eccentricity);
    const left = (innerWidth - offset - size / 2) / 2;
    cross.style.left = `${left}px`;
    Object.assign(picture.style, { left: `${left + offset}px`, width: `${size}px`, height: `${size}px` });
    return left >= 10 && size <= innerHeight;
  }

  // Waits for one of the choices, from its key or its button. Gives null if the reader stops.
  function ask(text, choices) {
    if (!stage.open) return null;
    message.textContent = text;
    return new Promise((resolve) => {
      answer = (choice) => {
        if (choice !== null && !choices.includes(choice)) return;
        answer = null;
        message.textContent = keys.textContent = "";
        resolve(choice);
      };
      for (const choice of choices) add(keys, "button", choice).onclick = () => answer(choice);
    });
  }

  async function present(trial) {
    const files = [trial.interval_1, trial.interval_2, trial.interval_3].filter(Boolean);
    const frames = files.map((file) => Object.assign(new Image(), { src: new URL(file, FOLDER), alt: "" }));
    await Promise.all(frames.map((frame) => frame.decode())); // so that no interval is cut short
    for (const frame of frames) {
      await pause(BLANK_MS);
      picture.replaceChildren(frame);
      await pause(SHOWN_MS);
      picture.replaceChildren();
    }
    const question = trial.task === "oddity" ? "Which was the odd one?" : "Which was distorted?";
    return ask(question, files.map((_, index) => String(index + 1)));
  }

  async function run(trials, done) {
    const blocks = trials.at(-1).block;
    let block = null;
    for (const trial of trials) {
      if (trial.block !== block) {
        block = trial.block;
        const name = trial.practice ? "Practice" : `Block ${block} of ${blocks}`;
        if (!(await ask(`${name}. Keep your eyes on the cross.`, ["Space"]))) return;
      }
      const response = await present(trial);
      if (!response) return;
      const correct = Number(Number(response) === trial.target);
      if (trial.practice) {
        message.textContent = correct ? "Right" : `It was ${trial.target}`;
        await pause(PRACTICE_FEEDBACK_MS);
        message.textContent = "";
      } else done.push({ ...trial, response, correct });
    }
  }

  function report(done) {
    const { task } = done[0];
    const section = add(part("results"), "section");
    add(section, "p", `Your accuracy in ${done.length} trials. Guessing gives ${task === "oddity" ? 33 : 50}%.`);
    const table = Object.assign(add(section, "table"), { className: "table" });
    const kinds = ["scenes", "textures"], head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
    for (const title of ["Reach (px)", ...kinds]) add(head, "th", title);
    for (const reach of [...new Set(done.map((row) => row.reach))].sort((a, b) => a - b)) {
      const line = add(body, "tr");
      add(line, "td", reach);
      for (const kind of kinds) {
        const rows = done.filter((row) => row.reach === reach && row.image_condition === kind);
        const right = rows.filter((row) => row.correct).length;
        add(line, "td", rows.length ? `${Math.round((100 * right) / rows.length)}% (${right} of ${rows.length})` : "");
      }
    }
    const lines = [COLUMNS, ...done.map((row) => COLUMNS.map((name) => row[name]))];
    const link = add(add(section, "p"), "a", `Download ${task}.csv`);
    link.download = `${task}.csv`;
    link.href = URL.createObjectURL(new Blob([lines.join("\n") + "\n"], { type: "text/csv" }));
    unsaved += 1;
    link.addEventListener("click", () => (unsaved -= 1), { once: true });
    section.scrollIntoView({ block: "center" });
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    part("error").textContent = "";
    if (!arrange()) {
      part("error").textContent = "The image does not fit. Enlarge the window, or sit closer and enter that distance.";
      return;
    }
    const done = [];
    form.start.disabled = true;
    stage.showModal();
    try {
      await run(SESSION.trials.filter((trial) => trial.task === form.task.value), done);
    } catch {
      part("error").textContent = "An image could not be loaded, so the run ended early.";
    }
    stage.close();
    form.start.disabled = false;
    if (done.length) report(done);
  };
  stage.onclose = () => answer?.(null);
  part("stop").onclick = () => stage.close();
  addEventListener("resize", () => stage.open && arrange());
  addEventListener("keydown", (event) => {
    if (!stage.open) return;
    event.stopImmediatePropagation(); // the book has its own uses for the arrow keys and Escape
    if (event.key === " ") event.preventDefault(); // or it would press the button in focus
    if (!event.repeat) answer?.(event.code.replace(/^(Digit|Numpad)/, ""));
  }, true);
  addEventListener("beforeunload", (event) => (stage.open || unsaved) && event.preventDefault());
})();
