// Rods and spheres are capsules, drawn as flat cards whose outline, shading and depth are worked out for each pixel.
// Lengths are in the eye's space, in units of its distance from what it looks at. Colours are sRGB.

struct View {
    // The size in pixels, and the focal length.
    screen: vec4<f32>,
    // The world's axes. Their fourth parts are the eye's place over the ground's origin.
    east: vec4<f32>,
    up: vec4<f32>,
    south: vec4<f32>,
    sky: vec4<f32>,
    // The fourth parts are the radius of the ground, and the spacing of its grid.
    ground: vec4<f32>,
    grid: vec4<f32>,
    // To the space of the map of shadows: across it from -1 to 1, and its depth from 0 to 1.
    to_light: mat4x4<f32>,
    // The direction of the light that casts them. The fourth part is the width of a texel.
    sun: vec4<f32>,
}

@group(0) @binding(0) var<uniform> view: View;
@group(1) @binding(0) var shadow_map: texture_depth_2d;
@group(1) @binding(1) var is_nearer: sampler_comparison;

const NEAREST: f32 = 0.02;
const LIGHT: vec3<f32> = vec3(-0.42, 0.64, 0.64);
const THINNEST: f32 = 0.7;

struct Capsule {
    // The fourth part is the radius.
    @location(0) start: vec4<f32>,
    @location(1) end: vec4<f32>,
    @location(2) color: vec4<f32>,
}

struct Card {
    @builtin(position) position: vec4<f32>,
    // Each end's pixel, radius in pixels, and depth.
    @location(0) @interpolate(flat, either) start: vec4<f32>,
    @location(1) @interpolate(flat, either) end: vec4<f32>,
    @location(2) @interpolate(flat, either) color: vec4<f32>,
}

fn corner(index: u32) -> vec2<f32> {
    return vec2(f32(index & 1u), f32(index >> 1u)) * 2.0 - 1.0;
}

fn depth_of(z: f32) -> f32 {
    return 1.0 - NEAREST / max(z, NEAREST);
}

fn clip(at: vec3<f32>) -> vec4<f32> {
    return vec4(at.xy * 2.0 * view.screen.z / view.screen.xy, at.z - NEAREST, at.z);
}

// One end on the screen, cut short where the capsule passes behind the eye.
fn on_screen(end: vec4<f32>, other: vec4<f32>) -> vec4<f32> {
    var at = end;
    if at.z < NEAREST {
        at = mix(end, other, (NEAREST - end.z) / (other.z - end.z));
    }
    return vec4(view.screen.xy / 2.0 + vec2(at.x, -at.y) * view.screen.z / at.z, at.w * view.screen.z / at.z, at.z);
}

@vertex
fn card(@builtin(vertex_index) index: u32, capsule: Capsule) -> Card {
    if max(capsule.start.z, capsule.end.z) <= NEAREST {
        return Card(vec4(2.0, 2.0, 2.0, 1.0), vec4(0.0), vec4(0.0), vec4(0.0));
    }
    let start = on_screen(capsule.start, capsule.end);
    let end = on_screen(capsule.end, capsule.start);
    let span = end.xy - start.xy;
    let along = select(vec2(1.0, 0.0), normalize(span), dot(span, span) > 1e-6);
    let side = corner(index);
    let reach = max(max(start.z, end.z), THINNEST) + 1.0;
    let pixel = select(start.xy, end.xy, side.x > 0.0) + reach * (side.x * along + side.y * vec2(-along.y, along.x));
    let place = (pixel / view.screen.xy * 2.0 - 1.0) * vec2(1.0, -1.0);
    return Card(vec4(place, depth_of(select(start.w, end.w, side.x > 0.0)), 1.0), start, end, capsule.color);
}

// How far along the card a pixel lies, from 0 at its start to 1 at its end.
fn progress(card: Card) -> f32 {
    let span = card.end.xy - card.start.xy;
    return dot(card.position.xy - card.start.xy, span) / max(dot(span, span), 1e-6);
}

struct Surface {
    @location(0) color: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn solid(card: Card) -> Surface {
    let along = clamp(progress(card), 0.0, 1.0);
    let axis = mix(card.start, card.end, along);
    let radius = max(axis.z, THINNEST);
    let offset = (card.position.xy - axis.xy) / radius;
    let coverage = clamp(radius * (1.0 - length(offset)) + 0.5, 0.0, 1.0);
    if coverage <= 0.0 {
        discard;
    }
    let normal = vec3(offset.x, -offset.y, sqrt(max(1.0 - dot(offset, offset), 0.0)));
    let lit = 0.3 + 0.1 * normal.y + 0.85 * max(dot(normal, LIGHT), 0.0);
    let gleam = 0.45 * pow(max(dot(normal, normalize(LIGHT + vec3(0.0, 0.0, 1.0))), 0.0), 40.0);
    let base = card.color.rgb * card.color.rgb;
    // Shading within a pixel or two would only flicker.
    let color = sqrt(mix(base, base * lit + gleam, smoothstep(0.8, 3.0, radius)));
    let z = 1.0 / mix(1.0 / card.start.w, 1.0 / card.end.w, along);
    return Surface(vec4(color, 1.0) * coverage * card.color.a, depth_of(z - normal.z * axis.z * z / view.screen.z));
}

// A stretch of a trail has square ends, so that neighbours do not overlap and darken.
@fragment
fn ribbon(card: Card) -> @location(0) vec4<f32> {
    let along = progress(card);
    if along <= 0.0 || along > 1.0 {
        discard;
    }
    let axis = mix(card.start, card.end, along);
    let coverage = clamp(max(axis.z, THINNEST) - distance(card.position.xy, axis.xy) + 0.5, 0.0, 1.0);
    return vec4(card.color.rgb, 1.0) * coverage * card.color.a;
}

struct ShadowQuad {
    @builtin(position) position: vec4<f32>,
    @location(0) offset: vec2<f32>,
    @location(1) strength: f32,
}

@vertex
fn shadow_quad(@builtin(vertex_index) index: u32, capsule: Capsule) -> ShadowQuad {
    let side = corner(index);
    let at = capsule.start.xyz + capsule.start.w * (side.x * view.east.xyz + side.y * view.south.xyz);
    return ShadowQuad(clip(at), side, capsule.color.a);
}

@fragment
fn shadow(shadow_quad: ShadowQuad) -> @location(0) vec4<f32> {
    return vec4(0.0, 0.0, 0.0, shadow_quad.strength * (1.0 - smoothstep(0.1, 1.0, length(shadow_quad.offset))));
}

struct Corner {
    @location(0) at: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) pattern: vec2<f32>,
    // The fourth part is the contrast of the checks.
    @location(3) color: vec4<f32>,
}

struct Fabric {
    @builtin(position) position: vec4<f32>,
    @location(0) at: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) pattern: vec2<f32>,
    @location(3) color: vec4<f32>,
}

@vertex
fn fabric(corner: Corner) -> Fabric {
    return Fabric(clip(corner.at), corner.at, corner.normal, corner.pattern, corner.color);
}

@vertex
fn seen_from_the_light(corner: Corner) -> @builtin(position) vec4<f32> {
    return view.to_light * vec4(corner.at, 1.0);
}

// The share of the light that reaches a point. It is looked up a little off the surface, on the lit side, so that a
// surface does not shadow itself, and over a few texels, so that the edge is soft.
fn sunlight(at: vec3<f32>, outward: vec3<f32>) -> f32 {
    let lifted = at + view.sun.w * (3.0 * outward * sign(dot(outward, view.sun.xyz)) + view.sun.xyz);
    let place = (view.to_light * vec4(lifted, 1.0)).xyz;
    let texel = 1.5 / vec2<f32>(textureDimensions(shadow_map));
    var sum = 0.0;
    for (var k = 0; k < 9; k++) {
        let aside = vec2(f32(k % 3 - 1), f32(k / 3 - 1)) * texel;
        sum += textureSampleCompareLevel(shadow_map, is_nearer, place.xy * vec2(0.5, -0.5) + 0.5 + aside, place.z);
    }
    return select(sum / 9.0, 1.0, max(abs(place.x), abs(place.y)) > 1.0 || place.z > 1.0);
}

@fragment
fn weave(fabric: Fabric) -> @location(0) vec4<f32> {
    // Whichever side is seen is lit. The normal's z points toward the eye.
    let outward = normalize(fabric.normal + vec3(1e-9));
    let normal = outward * select(1.0, -1.0, dot(outward, fabric.at) > 0.0) * vec3(1.0, 1.0, -1.0);
    let waves = abs(fract(fabric.pattern * 0.5 + 0.25) - 0.5) * 2.0 - 0.5;
    let stripes = clamp(waves / max(fwidth(fabric.pattern), vec2(1e-5)) + 0.5, vec2(0.0), vec2(1.0));
    // Gingham: two sets of pale stripes, palest where they cross.
    let pale = fabric.color.a * (stripes.x + stripes.y) * 0.5;
    let base = mix(fabric.color.rgb * fabric.color.rgb, vec3(0.9), pale * pale * 0.6 + pale * 0.25);
    let facing = dot(normal, view.sun.xyz * vec3(1.0, 1.0, -1.0));
    // Some of the light comes through from behind.
    let direct = (0.72 * max(facing, 0.0) + 0.12 * max(-facing, 0.0)) * sunlight(fabric.at, outward);
    return vec4(sqrt(base * (0.17 + 0.17 * normal.z + 0.06 * normal.y + direct)), 1.0);
}

// A surface laid flat on the ground along the light. All of it has one depth, so its folds do not darken it twice.
@vertex
fn flattened(corner: Corner) -> @builtin(position) vec4<f32> {
    let height = max(dot(corner.at, view.up.xyz) + view.up.w, 0.0);
    let place = clip(corner.at - height * view.sun.xyz / dot(view.sun.xyz, view.up.xyz));
    return vec4(place.xy, 0.5 * place.w, place.w);
}

@fragment
fn shade() -> Surface {
    return Surface(vec4(0.0, 0.0, 0.0, 0.2), 0.9999);
}

@vertex
fn whole_screen(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(corner(index), 0.5, 1.0);
}

@fragment
fn backdrop(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    let ray = vec3((position.xy - view.screen.xy / 2.0) * vec2(1.0, -1.0), view.screen.z);
    let fall = -dot(ray, view.up.xyz);
    let reach = view.up.w / max(fall, 1e-3);
    let at = vec2(view.east.w, view.south.w) + reach * vec2(dot(ray, view.east.xyz), dot(ray, view.south.xyz));
    let cell = at / view.grid.w;
    let blur = max(fwidth(cell), vec2(1e-6));
    let lines = (1.0 - min(abs(fract(cell - 0.5) - 0.5) / blur, vec2(1.0))) * (1.0 - smoothstep(vec2(0.1), vec2(0.5), blur));
    let presence = f32(fall > 0.0 && reach > 0.0) * (1.0 - smoothstep(0.25, 1.0, length(at) / view.ground.w));
    return vec4(mix(view.sky.rgb, mix(view.ground.rgb, view.grid.rgb, max(lines.x, lines.y)), presence), 1.0);
}
