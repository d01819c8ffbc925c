// What every page has: the colour scheme, and pictures that enlarge.

function setDark(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  dispatchEvent(new Event("schemechange"));
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
setDark(prefersDark.matches);
prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
document.getElementById("scheme").addEventListener("click", () => {
  setDark(!document.documentElement.classList.contains("dark"));
});

const enlarged = document.getElementById("enlarged");
enlarged.addEventListener("click", () => enlarged.close());
for (const button of document.querySelectorAll(".enlarge")) {
  button.addEventListener("click", () => {
    enlarged.replaceChildren(button.querySelector("img").cloneNode(), enlarged.lastChild);
    enlarged.showModal();
  });
}

