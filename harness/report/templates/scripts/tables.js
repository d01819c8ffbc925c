// Tables that sort, and that search, filter and turn pages when they are long.

const ROWS_A_PAGE = 25;
const FEWEST_TO_SEARCH = 6;
const LONG_TEXT = 40;
const alphabetical = new Intl.Collator("en", { numeric: true }).compare;

// Empty cells stay last in either direction.
function ordering(compare) {
  return {
    asc: (a, b) => !a - !b || compare(a, b),
    desc: (a, b) => !a - !b || compare(b, a),
  };
}

const loadTables = once(async () => {
  const DataTable = await loadDataTables();
  DataTable.type("score", { order: ordering((a, b) => a - b) });
  DataTable.type("name", { order: ordering(alphabetical) });
  return DataTable;
});

async function drawTable(holder, data) {
  const DataTable = await loadTables();
  const { header, rows } = data;
  const isLong = rows.length > ROWS_A_PAGE;
  const heads = header.map((name) => element("th", {}, name));
  const node = element("table", {}, element("thead", {}, element("tr", {}, ...heads)));
  holder.querySelector(".scroll").replaceWith(node);
  const table = new DataTable(node, {
    data: rows,
    columns: header.map((_, index) => columnOf(data, index)),
    order: [],
    autoWidth: false,
    paging: isLong,
    pageLength: ROWS_A_PAGE,
    lengthMenu: [ROWS_A_PAGE, 100, 500],
    layout: {
      topStart: null,
      topEnd: null,
      bottomStart: isLong ? ["pageLength", "info"] : null,
      bottomEnd: isLong ? { paging: { buttons: 5, firstLast: false } } : null,
    },
    language: {
      lengthMenu: "_MENU_ rows a page",
      info: "Rows _START_ to _END_ of _TOTAL_",
      infoFiltered: "that match, among _MAX_",
      infoEmpty: "No rows",
      zeroRecords: "No row matches.",
    },
  });
  if (rows.length >= FEWEST_TO_SEARCH) holder.prepend(searchControls(table, data));
}

function columnOf({ header, numeric, rising, rows }, index) {
  const isPinned = index === numeric.indexOf(false);
  const isLong = !numeric[index] && rows.some((row) => row[index].length > LONG_TEXT);
  const isBestFirst = numeric[index] && !rising.includes(header[index]);
  return {
    type: numeric[index] ? "score" : "name",
    className: numeric[index] ? "n" : isPinned ? "pinned" : isLong ? "long" : "",
    orderable: !header[index].includes("interval"),
    orderSequence: isBestFirst ? ["desc", "asc"] : ["asc", "desc"],
    // The library puts into an element whatever it displays or searches.
    render: { display: (text) => element("span", {}, text), filter: () => "" },
  };
}

function searchControls(table, { header, rows, filters }) {
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const choices = filters.map((name) => {
    const column = header.indexOf(name);
    const values = [...new Set(rows.map((row) => row[column]))].filter(Boolean).sort(alphabetical);
    const options = values.map((value) => new Option(value, value));
    return { name, column, select: element("select", { name }, new Option("any", ""), ...options) };
  });

  function isShown(row) {
    const text = row.join(" ").toLowerCase();
    const words = search.value.toLowerCase().split(/\s+/);
    return (
      words.every((word) => text.includes(word)) &&
      choices.every(({ column, select }) => !select.value || row[column] === select.value)
    );
  }
  table.search.fixed("controls", (_, row) => isShown(row));
  const labels = choices.map(({ name, select }) => element("label", {}, name, select));
  const redraw = () => table.draw();
  return element("div", { className: "controls", oninput: redraw, onchange: redraw }, search, ...labels);
}

