// Conveniences on every page. Times are shown in the zone that this leaves for the server.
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
  form.addEventListener("submit", (event) => {
    const question = form.dataset.asks;
    if (form.ariaBusy || (question && !confirm(question))) event.preventDefault();
    else if (!("downloads" in form.dataset)) form.ariaBusy = "true";
  });
  addEventListener("pageshow", () => (form.ariaBusy = null));
}

for (const all of document.querySelectorAll("[data-ticks-all]")) {
  all.addEventListener("change", () => {
    for (const box of all.form.querySelectorAll("tbody [type=checkbox]")) box.checked = all.checked;
  });
}

document.querySelector("[aria-invalid]")?.focus();
