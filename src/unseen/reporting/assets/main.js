byId("theme").onclick = () => {
  const root = document.documentElement.dataset;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.theme = (root.theme ?? system) === "dark" ? "light" : "dark";
};

showSources();
showStudy();
showOverview();
startPlots();
startReview();
startEvidence();
document.querySelector("main").hidden = false;
