// Runs before a MiniWoB++ page's own scripts. The page stays covered but for one episode, which only the harness can
// begin, so a reload gives no second try and no reward ever shows.
const cover = new CSSStyleSheet();
cover.replaceSync("body { display: none !important } html { background: white }");
const furniture = new CSSStyleSheet();
furniture.replaceSync(`#reward-display, #click-canvas, #sync-task-cover { display: none !important }
  * { font-family: Pinned, sans-serif !important; text-rendering: geometricPrecision }`);
document.fonts.add(new FontFace("Pinned", Uint8Array.from(atob(FONT), (byte) => byte.charCodeAt(0))));
document.adoptedStyleSheets.push(cover, furniture);

const notice = Object.assign(document.createElement("p"), { textContent: "This page's task is over." });
addEventListener("DOMContentLoaded", () => {
  const scale = screen.width / 160;
  const content = `width=160, initial-scale=${scale}, minimum-scale=${scale}, maximum-scale=${scale}`;
  document.head.append(Object.assign(document.createElement("meta"), { name: "viewport", content }));
  document.documentElement.append(notice);

  const end = core.endEpisode;
  core.endEpisode = (...reasons) => {
    end(...reasons);
    reportReward(WOB_RAW_REWARD_GLOBAL);
    cover.disabled = notice.hidden = false;
  };
});

window.beginEpisode = async (seed) => {
  document.activeElement.blur();
  cover.disabled = notice.hidden = true;
  core.EPISODE_MAX_TIME = 2 ** 31 - 1;
  Math.seedrandom(seed);
  core.startEpisodeReal();
  core.clearTimer();
  while (!WOB_TASK_READY) await new Promise(requestAnimationFrame);
  return core.getUtterance();
};
