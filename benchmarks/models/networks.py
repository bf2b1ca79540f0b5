"""The networks that ci/models exports, as PyTorch modules with their weights."""

from functools import partial

import timm
import torch
import torchvision  # type: ignore[import-not-found]
import transformers
from torch import nn

WEIGHTED = nn.Conv2d | nn.Conv3d | nn.ConvTranspose2d | nn.ConvTranspose3d | nn.Linear


def seeded(module: nn.Module, input_shape: tuple[int, ...]) -> nn.Module:
    """Gives `module` weights under which different inputs have clearly different outputs.

    PyTorch's own initialization shrinks the signal in each layer, until only the biases are left.
    He's keeps its size, and the batch norms get the statistics of real activations.
    """
    torch.manual_seed(0)
    module.eval()
    for layer in module.modules():
        if isinstance(layer, WEIGHTED):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            if layer.bias is not None:
                nn.init.normal_(layer.bias, std=0.05)
        elif isinstance(layer, nn.BatchNorm2d | nn.BatchNorm3d):
            nn.init.uniform_(layer.weight, 0.5, 1.5)
            nn.init.normal_(layer.bias, std=0.2)
            layer.momentum = 1.0
            layer.train()
    with torch.no_grad():
        module(torch.cat([picture(input_shape, seed) for seed in range(10, 14)]))
    return module


def picture(shape: tuple[int, ...], seed: int) -> torch.Tensor:
    """Noise over coarse patches. Noise alone looks the same to a network once it is pooled."""
    generator = torch.Generator().manual_seed(seed)
    patches = torch.randn(shape[:2] + (3,) * (len(shape) - 2), generator=generator)
    return nn.functional.interpolate(patches, shape[2:]) + torch.randn(shape, generator=generator)


def resnet18() -> nn.Module:
    return timm.create_model("resnet18.a1_in1k", pretrained=True)


def vgg16() -> nn.Module:
    return seeded(timm.create_model("vgg16"), (1, 3, 224, 224))


def inception_v3() -> nn.Module:
    return seeded(timm.create_model("inception_v3"), (1, 3, 299, 299))


def torchvision_classifier(name: str) -> nn.Module:
    return seeded(torchvision.models.get_model(name), (1, 3, 224, 224))


def squeezenet() -> nn.Module:
    """With no batch norm, its logits are mostly a constant, which the last bias takes away."""
    network = torchvision_classifier("squeezenet1_1")
    last = network.classifier[1]
    with torch.no_grad():
        last.bias -= last(network.features(picture((4, 3, 224, 224), seed=10))).mean((0, 2, 3))
    return network


def dinov2_small() -> nn.Module:
    return transformers.AutoModel.from_pretrained("facebook/dinov2-small")


def bert_base() -> nn.Module:
    return transformers.AutoModel.from_pretrained("google-bert/bert-base-uncased")


def volume_network() -> nn.Module:
    layers = nn.Sequential(
        nn.Conv3d(1, 16, 3, padding=1),
        nn.BatchNorm3d(16),
        nn.ReLU(),
        nn.Conv3d(16, 32, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.MaxPool3d(2),
        nn.Conv3d(32, 32, 3, padding=1),
        nn.ReLU(),
        nn.ConvTranspose3d(32, 16, 2, stride=2),
        nn.ReLU(),
        nn.Conv3d(16, 2, 1),
    )
    return seeded(layers, (1, 1, 48, 48, 48))


class UNet(nn.Module):  # type: ignore[misc]
    """One level of a U-Net, around the levels of half the resolution and twice the channels."""

    def __init__(self, inputs: int, channels: int, levels_below: int) -> None:
        super().__init__()
        self.encode = two_convolutions(inputs, channels)
        below = (
            UNet(channels, 2 * channels, levels_below - 1)
            if levels_below > 1
            else two_convolutions(channels, 2 * channels)
        )
        self.below = nn.Sequential(
            nn.MaxPool2d(2), below, nn.ConvTranspose2d(2 * channels, channels, 2, stride=2)
        )
        self.decode = two_convolutions(2 * channels, channels)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        skipped = self.encode(image)
        return self.decode(torch.cat([skipped, self.below(skipped)], dim=1))


def two_convolutions(inputs: int, channels: int) -> nn.Module:
    layers = []
    for width in (inputs, channels):
        convolution = nn.Conv2d(width, channels, 3, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(channels), nn.ReLU()]
    return nn.Sequential(*layers)


def unet() -> nn.Module:
    layers = nn.Sequential(UNet(3, 16, levels_below=4), nn.Conv2d(16, 2, 1))
    return seeded(layers, (1, 3, 256, 256))


def lstm() -> nn.Module:
    torch.manual_seed(0)
    return nn.LSTM(32, 64, num_layers=2, bidirectional=True, batch_first=True)


def ssdlite() -> nn.Module:
    """It keeps so few boxes that rounding does not change their order."""
    detector = torchvision.models.detection.ssdlite320_mobilenet_v3_large(
        weights_backbone=None,
        # Four pictures say little of the variance in the last maps, which have a few cells each.
        norm_layer=partial(nn.BatchNorm2d, eps=0.1),
        score_thresh=0.2,
        detections_per_img=30,
    )
    seeded(detector, (1, 3, 320, 320))
    # Boxes that stay near their anchors overlap, so that some are suppressed.
    for block in detector.head.regression_head.module_list:
        block[-1].weight.data *= 0.1
    return detector
