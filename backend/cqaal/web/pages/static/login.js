// A form is sent only under a login that still holds, so that nothing typed or edited is lost.
const dialog = document.querySelector("template")?.content.querySelector("dialog");

async function isLoggedIn() {
  const state = await (await fetch(dialog.dataset.state)).json();
  for (const field of document.querySelectorAll("[name=csrf_token]")) field.value = state.token;
  return state.is_logged_in;
}

/** Whether to go on. It asks for the password if the login has ended. */
export async function renewLogin() {
  // Where the server cannot be asked, the form's own answer will say why.
  while (dialog && !(await isLoggedIn().catch(() => true))) {
    const form = dialog.querySelector("form");
    document.body.append(dialog);
    dialog.returnValue = "";
    dialog.showModal();
    await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
    if (dialog.returnValue !== "in") return false;
    const body = new FormData(form);
    body.set("csrf_token", document.querySelector("[name=csrf_token]").value);
    form.reset();
    const reply = await fetch(form.dataset.action, { method: "POST", body, redirect: "manual" });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    form.querySelector(".error").textContent = page.querySelector(".error")?.textContent ?? "";
  }
  return true;
}
