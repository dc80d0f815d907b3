/** Models scale anything larger down themselves. */
const LONGEST_SIDE = 2000;
/** A request may have 2 MB. */
const LONGEST_BASE64 = 1_900_000;

/** A picture as base64: a PNG where that fits, which keeps text sharp. Drawing it anew also drops where it was taken. */
export async function encodePicture(file: Blob): Promise<string> {
  const picture = await createImageBitmap(file);
  const canvas = document.createElement("canvas");
  for (let scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));; scale *= 0.7) {
    [canvas.width, canvas.height] = [Math.ceil(picture.width * scale), Math.ceil(picture.height * scale)];
    canvas.getContext("2d")?.drawImage(picture, 0, 0, canvas.width, canvas.height);
    for (const type of file.type === "image/jpeg" ? [file.type] : ["image/png", "image/jpeg"]) {
      const base64 = canvas.toDataURL(type, 0.85).replace(/^[^,]*,/, "");
      if (base64.length <= LONGEST_BASE64) return base64;
    }
  }
}
