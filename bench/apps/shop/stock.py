"""What the shop holds at first."""

PRODUCTS = {
    "Enamel camping mug": "8.50",
    "Enamel camping plate": "7.25",
    "Steel water bottle, 500 ml": "14.00",
    "Steel water bottle, 1 litre": "19.00",
    "Wool hiking socks": "11.90",
    "Cotton hiking socks": "6.40",
    "Pocket compass": "12.75",
    "Head torch": "24.99",
    "Folding stool": "17.30",
    "Waxed canvas pouch": "15.60",
}
CUSTOMER = "customer@example.com"
ADMIN = "admin"
MEMBERS = [f"member{number}" for number in (1, 2, 3, 11, 12, 13, 21, 22, 23)]
