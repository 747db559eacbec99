// The save is one IndexedDB record, so the door and the cursor change together or not at all.
// localStorage would not do: it cannot say when a write has reached the disk.

/** @typedef {{playerId?: string, cursor: number, doorSignals: number, bellRings: number}} Save */

/** @type {Save} */
export const newGame = { cursor: 0, doorSignals: 0, bellRings: 0 };

/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("lighthouse");
  opening.onupgradeneeded = () => opening.result.createObjectStore("saves");
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/** Reads the save. With `change`, replaces it and waits for the disk. @param {(save: Save) => Save} [change] @returns {Promise<Save>} */
export async function withSave(change) {
  const transaction = (await database).transaction("saves", change ? "readwrite" : "readonly", { durability: "strict" });
  const saves = transaction.objectStore("saves");
  const reading = saves.get("current");
  let save = newGame;
  reading.onsuccess = () => {
    save = reading.result ?? newGame;
    if (change) saves.put((save = change(save)), "current");
  };
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(save);
    transaction.onabort = () => reject(new Error("The game could not be saved.", { cause: transaction.error }));
  });
}
