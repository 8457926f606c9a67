// Small things that the page remembers. Where storage is off or full, it does so until a reload.

const keyOf = (name) => `pyramid-envs ${name} 1`;
const unstored = new Map();

export function recall(name) {
  try {
    return unstored.get(name) ?? JSON.parse(localStorage.getItem(keyOf(name)));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(keyOf(name), JSON.stringify(value));
    unstored.delete(name);
  } catch {
    unstored.set(name, value);
  }
}
