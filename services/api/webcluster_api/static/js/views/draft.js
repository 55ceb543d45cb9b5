// What was typed in the form for a new job. It lasts as long as the tab.

const NAME = "webcluster.draft";

/** Holds the chosen file, which can't be stored and so lasts until a reload. */
export const keptUpload = {};

const controls = (form) => [...form.querySelectorAll("[name]")];

export function saveDraft(form) {
  const typed = controls(form).filter((control) => control.type !== "radio" || control.checked);
  try {
    sessionStorage.setItem(
      NAME,
      JSON.stringify(Object.fromEntries(typed.map(({ name, value }) => [name, value]))),
    );
  } catch {
    sessionStorage.removeItem(NAME); // too long to store, and an older draft would mislead
  }
}

export function restoreDraft(form) {
  const draft = JSON.parse(sessionStorage.getItem(NAME)) ?? {};
  for (const control of controls(form).filter(({ name }) => name in draft)) {
    const value = draft[control.name];
    if (control.type === "radio") control.checked = control.value === value;
    else if (!control.options || [...control.options].some((option) => option.value === value))
      control.value = value;
  }
}
