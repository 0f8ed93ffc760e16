// Conveniences on every page. Times are shown in the zone that this leaves for the server.
import { renewLogin } from "./login.js";

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `cqaal_zone=${zone}; path=/; max-age=31536000; samesite=lax`;

for (const button of document.querySelectorAll("[data-copies]")) {
  button.addEventListener("click", async () => {
    const field = button.parentElement.querySelector("input");
    field.select();
    // Browsers offer the clipboard only over HTTPS and on localhost.
    if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
    else document.execCommand("copy");
    button.textContent = button.dataset.copies;
  });
}

for (const form of document.querySelectorAll("form[method=post]")) {
  let isCleared = false;
  form.addEventListener("submit", async (event) => {
    if (isCleared) return;
    event.preventDefault();
    const question = event.submitter?.dataset.asks ?? form.dataset.asks;
    if (form.ariaBusy || (question && !confirm(question))) return;
    form.ariaBusy = "true";
    isCleared = "logsOut" in form.dataset || (await renewLogin());
    if (isCleared) setTimeout(() => form.requestSubmit(event.submitter));
    else form.ariaBusy = null;
  });
  // Somebody who stays, when asked about unsaved work, can send the form again.
  const rest = () => ([form.ariaBusy, isCleared] = [null, false]);
  addEventListener("pageshow", (event) => event.persisted && rest());
  addEventListener("beforeunload", (event) => setTimeout(() => event.defaultPrevented && rest()));
}

for (const watched of document.querySelectorAll("[data-watch]")) {
  const look = async (pause) => {
    const reply = await fetch(watched.dataset.watch, { redirect: "manual" }).catch(() => null);
    const job = reply?.ok ? await reply.json() : null;
    if (reply && job?.state !== watched.dataset.state) return location.reload();
    if (job?.total) watched.querySelector("progress").value = job.done / job.total;
    if (job?.done) {
      const counts = [job.done, job.total].filter(Boolean).map((count) => count.toLocaleString("en"));
      watched.querySelector("[role=status] span").textContent = counts.join(" / ");
    }
    setTimeout(look, pause, Math.min(1.5 * pause, 1000));
  };
  look(150);
}

for (const all of document.querySelectorAll("[data-ticks-all]")) {
  all.addEventListener("change", () => {
    for (const box of all.form.querySelectorAll("tbody [type=checkbox]")) box.checked = all.checked;
  });
}

document.querySelector("[aria-invalid]")?.focus();
