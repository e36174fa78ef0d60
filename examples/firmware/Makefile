# Classifies the digits on an emulated board:  make run BOARD=cortex-m4  (or rv32, or aarch64)

BOARD ?= cortex-m4
SNN ?= ../../target/release/snn
BUILD ?= ../../target/firmware/$(BOARD)
MODEL ?= ../digits/digits.nir
FLAGS ?= --from snntorch -q --whole-inputs
MAIN ?= classify.c
DATA ?= $(BUILD)/data.h

BARE = -ffreestanding -nostdlib -z noexecstack boards/bare.c -T boards/$(BOARD).ld -lgcc
CONSOLE = -display none -monitor none -serial none -chardev stdio,id=out \
	-semihosting-config enable=on,chardev=out -kernel

ifeq ($(BOARD),cortex-m4)
TARGET = thumbv7em-none-eabihf
COMPILER = arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16
LINK = $(BARE)
EMULATOR = qemu-system-arm -machine mps2-an386 $(CONSOLE)
else ifeq ($(BOARD),rv32)
TARGET = riscv32imac-unknown-none-elf
COMPILER = riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -misa-spec=2.2
LINK = $(BARE)
EMULATOR = qemu-system-riscv32 -machine virt -bios none -icount shift=0 $(CONSOLE)
else ifeq ($(BOARD),aarch64)
TARGET = aarch64-unknown-linux-gnu
COMPILER = aarch64-linux-gnu-gcc
LINK = -static
EMULATOR = qemu-aarch64
else
$(error BOARD must be cortex-m4, rv32 or aarch64)
endif

.PHONY: run firmware network
run: firmware
	@$(EMULATOR) $(BUILD)/firmware.elf

firmware: network $(DATA)
	$(COMPILER) -O2 -Wall -Wextra -Werror -I . -I $(BUILD) -o $(BUILD)/firmware.elf \
		$(MAIN) boards/$(BOARD).c $(BUILD)/network.o $(LINK)

network:
	$(SNN) compile $(MODEL) $(FLAGS) --target $(TARGET) --name network -o $(BUILD) >&2

$(BUILD)/data.h: pack_digits.py | network
	python3 pack_digits.py > $@.part && mv $@.part $@
