// Getting files from the user, and sending them to the server.

const AT_ONCE = 4;

function withToken(path, query = {}) {
  const token = new URLSearchParams(location.search).get("token");
  return `${path}?${new URLSearchParams({ ...query, token })}`;
}

function chosenFiles(input) {
  return [...input.files].map((file) => ({ file, name: file.webkitRelativePath || file.name }));
}

async function droppedFiles(transfer) {
  // The browser empties the transfer at the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesUnder(entry) : [{ file, name: file.name }];
  });
  return (await Promise.all(found)).flat();
}

async function filesUnder(entry) {
  if (entry.isFile) {
    return [{ file: await new Promise(entry.file.bind(entry)), name: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const found = [];
  // A folder is listed a hundred entries at a time.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
    found.push(...batch.map(filesUnder));
  }
  return (await Promise.all(found)).flat();
}

async function callApi(method, path, query, body) {
  const response = await fetch(withToken(path, query), { method, body });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

// It may be gone already, or the server may be.
function deleteUpload(id) {
  return callApi("DELETE", `/api/uploads/${id}`).catch(() => {});
}

// Gives the upload's id. An upload that fails is deleted.
async function upload(files, showProgress) {
  const tops = [...new Set(files.map(({ name }) => name.split("/")[0]))];
  const name = tops.length > 2 ? `${tops[0]} and ${tops.length - 1} more` : tops.join(" and ");
  const { id } = await (await callApi("POST", "/api/uploads", { name })).json();
  const waiting = [...files];
  let done = 0;
  const sendSome = async () => {
    for (let next; (next = waiting.pop()); ) {
      try {
        await callApi("PUT", `/api/uploads/${id}`, { name: next.name }, next.file);
      } catch (error) {
        waiting.length = 0;
        throw error;
      }
      showProgress(++done, files.length);
    }
  };
  const outcomes = await Promise.allSettled(Array.from({ length: AT_ONCE }, sendSome));
  const failure = outcomes.find(({ status }) => status === "rejected");
  if (failure) {
    await deleteUpload(id);
    throw failure.reason;
  }
  return id;
}
