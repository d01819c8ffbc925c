// Unpacking the libraries, and drawing each part only when a reader comes near it.

// Children that are strings become text, so that no name is ever read as markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function dataIn(holder) {
  return JSON.parse(holder.querySelector(":scope > script").textContent);
}

function once(make) {
  let made;
  return () => (made ??= make());
}

async function unpacked(name) {
  const text = atob(document.getElementById(`library-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const script = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const blob = await new Response(script).blob();
  return URL.createObjectURL(new Blob([blob], { type: "text/javascript" }));
}

const loadDataTables = once(async () => {
  const { jQuery } = await import(await unpacked("datatables"));
  return jQuery.fn.dataTable;
});

const loadBokeh = once(async () => {
  for (const src of await Promise.all(["bokeh", "bokeh-api"].map(unpacked))) {
    await new Promise((onload, onerror) => {
      document.head.append(element("script", { src, onload, onerror }));
    });
  }
  Bokeh.set_log_level("error");
  return Bokeh;
});

function drawWhenSeen(drawers) {
  async function draw(holder) {
    observer.unobserve(holder);
    await drawers[holder.dataset.draw](holder, dataIn(holder));
    holder.classList.add("drawn");
  }
  const observer = new IntersectionObserver(
    (entries) => entries.filter((each) => each.isIntersecting).forEach((each) => draw(each.target)),
    { rootMargin: "600px" },
  );
  for (const holder of document.querySelectorAll("[data-draw]")) observer.observe(holder);
}

