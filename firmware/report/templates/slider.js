for (const slider of document.querySelectorAll(".slider")) {
  const photos = slider.querySelectorAll("img");
  const [before, after] = slider.querySelectorAll("select");
  const handle = slider.querySelector("input");
  const stage = slider.querySelector(".stage");
  const show = () => {
    stage.style.setProperty("--split", `${handle.value}%`);
    photos.forEach((photo, i) => {
      photo.className = i === after.selectedIndex ? "after" : i === before.selectedIndex ? "before" : "";
    });
    stage.classList.toggle("whole", before.selectedIndex === after.selectedIndex);
  };
  const drag = (event) => {
    if (!event.buttons) return;
    const box = stage.getBoundingClientRect();
    handle.value = (100 * (event.clientX - box.left)) / box.width;
    show();
  };
  stage.addEventListener("pointerdown", (event) => {
    stage.setPointerCapture(event.pointerId);
    drag(event);
  });
  stage.addEventListener("pointermove", drag);
  slider.addEventListener("input", show);
  // Where scripts do not run, as in a mail preview, the page shows half of each photo and no dead controls.
  for (const control of [before, after, handle]) control.disabled = false;
  show();
}
