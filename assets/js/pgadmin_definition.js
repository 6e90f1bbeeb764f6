// Folds sections of the Properties panel, the least telling first, until the definition fits.
async () => {
  const sections = [...document.querySelectorAll("#id-properties .MuiAccordion-root")];
  const header = (section) => section.querySelector(".MuiAccordionSummary-root");
  const named = (name) => sections.find((section) => header(section).innerText.trim() === name);
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const bottom = () => (named("Columns") ?? named("Definition")).getBoundingClientRect().bottom;
  const toTop = (section) => section.scrollIntoView({ block: "start" });
  if (!named("Definition")) return;
  for (const name of ["With", "General"]) {
    toTop(sections[0]);
    const section = named(name);
    if (bottom() <= innerHeight || !section?.classList.contains("Mui-expanded")) continue;
    header(section).click();
    while (!section.querySelector(".MuiCollapse-hidden")) await painted();
  }
  document.activeElement.blur();
  toTop(sections[0]);
  if (bottom() > innerHeight) toTop(named("Definition"));
}
