/** The module of each stage that the page holds, by the stage's name. */
export async function loadStages() {
  const loading = [...document.querySelectorAll("[data-script]")].map(async ({ dataset }) => [
    dataset.stageName,
    await import(`./stages/${dataset.script}.js`),
  ]);
  return Object.fromEntries(await Promise.all(loading));
}
